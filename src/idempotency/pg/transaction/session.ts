import type pg from 'pg';
import { hasCode, IN_FAILED_TRANSACTION, PgLedgerError } from '../errors.js';
import type { JoiningClient } from '../pool/joining-client.js';

export interface Connection {
  readonly client: pg.PoolClient;
  release(discard: boolean): void;
}

const GUARD = 'savepoint onceward_statement';

/** A transaction's connection. It is given one thing to do at a time. */
export class Session {
  readonly client: JoiningClient;
  /** Why the connection is of no more use. */
  loss?: PgLedgerError;
  /** The last statement's savepoint is released with the next command, to save a round trip. */
  private guardStands = false;

  constructor(
    private readonly connection: Connection,
    private readonly timeoutMs: number,
    private readonly onLoss: (loss: Error) => void,
  ) {
    this.client = connection.client as JoiningClient;
    this.client.on('error', this.lose);
  }

  readonly lose = (cause: unknown): void => {
    const reason = cause instanceof Error ? cause.message : String(cause);
    this.loss ??= new PgLedgerError(`The transaction was lost: ${reason}`, { cause });
    this.onLoss(this.loss);
  };

  /** Sends a statement as it is. */
  async send<Row extends pg.QueryResultRow>(
    query: string | pg.QueryConfig,
    values?: unknown[],
  ): Promise<pg.QueryResult<Row>> {
    if (this.loss) throw this.loss;
    return this.client.queryDirectly<Row>(query, values);
  }

  /** Sends transaction control, and gives the last tag. After a failure its state is unknown. */
  async control(...commands: string[]): Promise<string | undefined> {
    if (this.guardStands) commands.unshift(`release ${GUARD}`);
    this.guardStands = false;
    if (commands.length === 0) return undefined;
    const query = { text: commands.join('; '), query_timeout: this.timeoutMs };
    try {
      return [await this.send(query)].flat().at(-1)?.command;
    } catch (error) {
      if (!hasCode(error, IN_FAILED_TRANSACTION)) this.lose(error);
      throw error;
    }
  }

  /** Runs a statement in a savepoint of its own, so that its failure undoes nothing else. */
  async guarded<T>(run: () => Promise<T>, ...preparations: string[]): Promise<T> {
    await this.control(GUARD, ...preparations);
    try {
      const result = await run();
      this.guardStands = true;
      return result;
    } catch (error) {
      await this.control(`rollback to ${GUARD}`, `release ${GUARD}`).catch(() => undefined);
      throw error;
    }
  }

  release(): void {
    this.client.off('error', this.lose);
    this.connection.release(this.loss !== undefined);
  }
}
