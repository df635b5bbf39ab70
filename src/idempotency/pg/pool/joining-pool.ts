import type pg from 'pg';
import { PgLedgerError, transactionEnded } from '../errors.js';
import { bound, type Ambient } from '../transaction/ambient.js';
import type { Scope } from '../transaction/scope.js';
import { ClosablePool } from './closable-pool.js';
import type { JoiningClient } from './joining-client.js';
import { LentClient } from './lent-client.js';
import { PrismaClients } from './prisma-clients.js';
import { answer, parseQuery, type QueryArguments } from './query-call.js';

type ConnectCallback = Parameters<pg.Pool['connect']>[0];

/** A `pg.Pool` that, in a transaction, lends out that transaction's connection. */
export class JoiningPool extends ClosablePool {
  readonly prisma: PrismaClients;
  private applications = 0;

  constructor(
    config: pg.PoolConfig,
    private readonly ambient: Ambient,
  ) {
    super(config);
    this.prisma = new PrismaClients(this, ambient);
    this.on('acquire', (client) => ((client as JoiningClient).hasSessionState = false));
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: ConnectCallback): void;
  override connect(callback?: ConnectCallback): Promise<pg.PoolClient> | undefined {
    const { scope } = this.ambient;
    if (!scope) {
      if (!callback) return super.connect();
      // A waiter is called by whoever releases a client, who may be in a transaction.
      super.connect(bound(callback));
      return undefined;
    }
    const lending = this.lend(scope) as Promise<unknown> as Promise<pg.PoolClient>;
    if (!callback) return lending;
    lending.then(
      (client) => process.nextTick(callback, undefined, client, () => client.release()),
      (error: unknown) => process.nextTick(callback, error, undefined, () => undefined),
    );
    return undefined;
  }

  // One signature stands for the many of `pg`, whose type is what applications see.
  override query(...args: unknown[]): never {
    const { scope } = this.ambient;
    if (!scope) return super.query(...(args as [string])) as never;
    const call = parseQuery(args as QueryArguments);
    const result = this.lend(scope).then(async (client) => {
      try {
        const result = await client.run(call);
        if (client.inTransaction) throw beginWithoutClient();
        return result;
      } finally {
        client.release();
      }
    });
    return answer(call, result) as never;
  }

  /** Libraries end their pool when they shut down. The module needs it longer, and closes it. */
  override end(): Promise<void>;
  override end(callback: () => void): void;
  override end(callback?: () => void): Promise<void> | undefined {
    const ended = this.applications > 0 || this.ending ? Promise.resolve() : super.end();
    if (!callback) return ended;
    void ended.then(() => callback());
    return undefined;
  }

  /** A release in one request hands the client to another, whose `acquire` is not the first's. */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    if (!this.ambient.scope) return super.emit(event, ...args);
    return this.ambient.detached(() => super.emit(event, ...args));
  }

  retain(): void {
    this.applications++;
  }

  /** True if no other application has retained it. */
  letGo(): boolean {
    this.applications = Math.max(0, this.applications - 1);
    return this.applications === 0;
  }

  private lend(scope: Scope): Promise<LentClient> {
    const refusal = scope.inForce ? this.prisma.refusal() : transactionEnded();
    if (refusal) return Promise.reject(refusal);
    return Promise.resolve(new LentClient(scope.transaction, this.ambient));
  }
}

function beginWithoutClient(): PgLedgerError {
  return new PgLedgerError(
    'A transaction begun with pool.query() has no client to go on with. ' +
      'Take one with pool.connect(), or use ledger.transaction().',
  );
}
