import { isDatabaseFault } from '../database.error.js';
import type { Rows, Statement } from './engine.js';

/** Past this, a further connection lets the server use another core. */
const MAX_STATEMENTS = 16;

type Send = (statements: readonly Statement[], tenant: string) => Promise<readonly Rows[]>;

interface LookUp {
  readonly statement: Statement;
  readonly resolve: (rows: Rows) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Sends a tenant's look-ups of one turn of the event loop in one round trip, which costs both ends
 * more than a look-up does. Each starts after it was asked for, so it sees what it would see alone.
 */
export class LookUps {
  private waiting = new Map<string, LookUp[]>();

  constructor(private readonly send: Send) {}

  add(statement: Statement, tenant: string): Promise<Rows> {
    if (this.waiting.size === 0) setImmediate(() => this.flush());
    const line = this.waiting.get(tenant) ?? [];
    this.waiting.set(tenant, line);
    return new Promise((resolve, reject) => line.push({ statement, resolve, reject }));
  }

  private flush(): void {
    const { waiting } = this;
    this.waiting = new Map();
    for (const [tenant, line] of waiting) {
      while (line.length > 0) void this.run(line.splice(0, MAX_STATEMENTS), tenant);
    }
  }

  private async run(batch: readonly LookUp[], tenant: string): Promise<void> {
    try {
      const statements = batch.map(({ statement }) => statement);
      const results = await this.send(statements, tenant);
      results.forEach((rows, index) => batch[index]?.resolve(rows));
    } catch (error) {
      const isEveryones =
        isDatabaseFault(error, 'unavailable') || isDatabaseFault(error, 'lock_timeout');
      for (const lookUp of batch) {
        // One caller's bad value must not fail the others.
        if (batch.length > 1 && !isEveryones) void this.run([lookUp], tenant);
        else lookUp.reject(error);
      }
    }
  }
}
