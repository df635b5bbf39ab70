import pg from 'pg';
import { PrismaClients } from '../adapters/prisma.js';
import { bound } from '../async-context.js';
import type { Joinable } from '../pooled/joinable.js';
import { PgLentClient } from './lent-client.js';
import type { PgConnection, PgUnit } from './pg-connection.js';
import { answer, parseQuery } from './query-call.js';
import type { JoiningClient, QueryArguments, QueryCall } from './query-call.js';

type ConnectCallback = Parameters<pg.Pool['connect']>[0];

/** A pool that can be closed without waiting for a client that somebody keeps, and reopened. */
export class ClosablePool extends pg.Pool {
  private readonly maxUses = this.options.maxUses;

  constructor(config: pg.PoolConfig) {
    super(config);
    // An idle connection has died, and the pool has dropped it. Unheard, that ends the process.
    this.on('error', () => undefined);
    this.on('release', (_error, client) => {
      // The pool drops a client that is ending, and its next one leads to the new primary.
      if ((client as JoiningClient).isReadOnly) void (client as unknown as pg.Client).end();
    });
  }

  /** A real client, whatever transaction is in force. */
  checkOut(): Promise<JoiningClient> {
    return super.connect() as Promise<JoiningClient>;
  }

  /** Closes the idle connections now, and each of the others when it is released. */
  async close(): Promise<void> {
    this.options.maxUses = 1;
    while (this.idleCount > this.waitingCount && !this.ending) {
      const client = await this.checkOut();
      const closed = (client as unknown as pg.Client).end();
      client.release();
      await closed;
    }
  }

  reopen(): void {
    this.options.maxUses = this.maxUses;
  }
}

/** A `pg.Pool` that, in a transaction, lends out that transaction's connection. */
export class JoiningPool extends ClosablePool {
  readonly prisma: PrismaClients;

  constructor(
    config: pg.PoolConfig,
    private readonly ledger: Joinable<PgConnection>,
  ) {
    super(config);
    this.prisma = new PrismaClients(this, () => ledger.unit);
    this.on('acquire', (client) => ((client as JoiningClient).hasSessionState = false));
  }

  override connect(): Promise<pg.PoolClient>;
  override connect(callback: ConnectCallback): void;
  override connect(callback?: ConnectCallback): Promise<pg.PoolClient> | undefined {
    const { unit } = this.ledger;
    if (!unit) {
      if (!callback) return super.connect();
      // A waiter is called by whoever releases a client, who may be in a transaction.
      super.connect(bound(callback));
      return undefined;
    }
    const lending = new Promise<pg.PoolClient>((resolve) => resolve(this.lend(unit) as never));
    if (!callback) return lending;
    lending.then(
      (client) =>
        process.nextTick(callback, undefined, client, (error?: Error) => client.release(error)),
      (error: unknown) => process.nextTick(callback, error, undefined, () => undefined),
    );
    return undefined;
  }

  // One signature stands for the many of `pg`, whose type is what applications see.
  override query(...args: unknown[]): never {
    const { unit } = this.ledger;
    if (!unit) return super.query(...(args as [string])) as never;
    const call = parseQuery(args as QueryArguments);
    return answer(call, this.queryOnce(call, unit)) as never;
  }

  /** Libraries end their pool when they shut down. The module needs it longer, and closes it. */
  override end(): Promise<void>;
  override end(callback: () => void): void;
  override end(callback?: () => void): Promise<void> | undefined {
    const ended = this.ledger.applications > 0 || this.ending ? Promise.resolve() : super.end();
    if (!callback) return ended;
    void ended.then(() => callback());
    return undefined;
  }

  /** A release in one request hands the client to another, whose `acquire` is not the first's. */
  override emit(event: string | symbol, ...args: unknown[]): boolean {
    if (!this.ledger.unit) return super.emit(event, ...args);
    return this.ledger.detached(() => super.emit(event, ...args));
  }

  private async queryOnce(call: QueryCall, unit: PgUnit): Promise<unknown> {
    return this.lend(unit).runOnce(call);
  }

  private lend(unit: PgUnit): PgLentClient {
    const refusal = this.prisma.refusal();
    if (refusal) throw refusal;
    return new PgLentClient(this.ledger, unit, () => this.checkOut());
  }
}
