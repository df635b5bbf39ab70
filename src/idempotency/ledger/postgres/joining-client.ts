import pg from 'pg';
import { currentTask } from '../async-context.js';
import type { Joinable } from '../pooled/joinable.js';
import { WAIT_TIMEOUT_MS } from '../pooled/options.js';
import type { SqlStatement } from '../sql/sql.js';
import type { EndHook } from '../unit-of-work.js';
import { READ_ONLY_TRANSACTION } from './errors.js';
import { PgLentClient } from './lent-client.js';
import type { PgConnection, PgUnit } from './pg-connection.js';
import { answer, parseQuery, send, textOf } from './query-call.js';
import type { JoiningClient, QueryArguments, QueryCall } from './query-call.js';
import { controlIn, setsSessionState } from './statements.js';

/** The class of the connections that the application and the ledger's transactions use. */
export function joiningClient(ledger: Joinable<PgConnection>, Base = pg.Client): typeof pg.Client {
  return class extends Base {
    hasSessionState = false;
    isReadOnly = false;
    task: object | undefined;
    readonly endHooks: EndHook[] = [];
    isLedgers = false;
    /** Set while an interposed statement, or a query behind one, has not been answered. */
    private last?: Promise<unknown>;
    private readonly standIns = new WeakMap<PgUnit, PgLentClient>();

    constructor(config?: string | pg.ClientConfig) {
      const given = config as pg.ClientConfig;
      const connectionTimeoutMillis = given.connectionTimeoutMillis || WAIT_TIMEOUT_MS;
      // The pool hides the password from a spread.
      super({ ...given, password: given.password, connectionTimeoutMillis, pipeline: false });
      // Its queries fail with the same error. Unheard, the event would end the process.
      this.on('error', () => undefined);
      let lastTag = '';
      this.connection
        .on('commandComplete', ({ text }: { text: string }) => (lastTag = text))
        .on('errorMessage', ({ code }: pg.DatabaseError) => {
          this.isReadOnly ||= code === READ_ONLY_TRANSACTION;
        })
        .on('readyForQuery', ({ status }: { status: string }) => {
          if (status === 'I') ledger.endPlainTransaction(this, lastTag === 'COMMIT');
          else if (!this.isLedgers) ledger.plainTransactions.add(this);
        })
        .on('end', () => ledger.endPlainTransaction(this, false));
    }

    /** A socket's events run in the context that opened it, for as long as it lives. */
    override connect(...args: unknown[]): never {
      return ledger.detached(() => super.connect(...(args as []))) as never;
    }

    /** Pipeline mode refuses cursors, so it is on only while the ledger orders the queries. */
    setPipeline(isOn: boolean): void {
      Object.assign(this, { pipeline: isOn });
    }

    queryDirectly(...args: unknown[]): unknown {
      return super.query(...(args as [string]));
    }

    override query(...args: unknown[]): never {
      const text = textOf((args as QueryArguments)[0]) ?? '';
      if (!this.last && this.staysHere(text)) return super.query(...(args as [string])) as never;
      const call = parseQuery(args as QueryArguments);
      return answer(call, this.run(call)) as never;
    }

    async run(call: QueryCall): Promise<unknown> {
      const { unit } = ledger;
      if (this.staysHere(call.text ?? '') || !unit) {
        return this.last
          ? this.inTurn(() => send(call, this.asJoining))
          : send(call, this.asJoining);
      }
      ledger.assertCanJoin(this);
      const standIn =
        this.standIns.get(unit.root) ??
        new PgLentClient(ledger, unit.root, () => Promise.resolve(this.asJoining));
      this.standIns.set(unit.root, standIn);
      return standIn.run(call);
    }

    interpose({ sql, parameters }: SqlStatement): Promise<unknown> {
      return this.inTurn(() => super.query(sql, [...parameters]));
    }

    /** `pg` has deprecated its own queue. */
    private inTurn(query: () => Promise<unknown>): Promise<unknown> {
      const turn = (this.last?.then(query, query) ?? query()).finally(() => {
        if (this.last === turn) this.last = undefined;
      });
      return (this.last = turn);
    }

    private get asJoining(): JoiningClient {
      return this as unknown as JoiningClient;
    }

    private staysHere(text: string): boolean {
      if (ledger.unit) return controlIn(text)?.every(({ kind }) => kind === 'listen') ?? false;
      this.hasSessionState ||= setsSessionState(text);
      this.task = currentTask.get();
      return true;
    }
  };
}
