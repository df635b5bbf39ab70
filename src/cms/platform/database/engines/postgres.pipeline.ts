import { hash } from 'node:crypto';
import pg from 'pg';
import type { Rows, Statement } from './engine.js';

/** What a statement gave. `command` is its tag's first word, such as `COMMIT`. */
export type Reply = Rows & { readonly command: string };

interface Column {
  readonly name: string;
  readonly parse: (text: string) => unknown;
}

interface Parsed {
  /** Empty for one that the session doesn't keep. */
  readonly name: string;
  /** Known once it has run. The server refuses to run a prepared statement whose columns changed. */
  columns?: readonly Column[];
}

/** A session's prepared statements, by their SQL. */
export type Prepared = Map<string, Parsed>;

const { prepareValue } = (pg as unknown as { utils: { prepareValue: (value: unknown) => string } })
  .utils;

/** Counts come back as numbers and JSON as its text, so that rows are alike on both engines. */
const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(pg.types.builtins.INT8, Number);
TYPES.setTypeParser(pg.types.builtins.JSON, String);
TYPES.setTypeParser(pg.types.builtins.JSONB, String);

/** A pipeline that has not failed has a reply for each statement. */
export function lastOf(replies: readonly Rows[]): Rows {
  return replies.at(-1) as Rows;
}

/**
 * Statements that share one round trip, as a query class of `pg`. Its own pipelining ends each
 * statement with a Sync, for which the server flushes. Here one Sync follows the last, and after
 * an error the server skips the rest.
 */
export class Pipeline implements pg.Submittable {
  private readonly values: string[][];
  private readonly parsed: Prepared = new Map();
  private readonly sent: Parsed[] = [];
  private readonly replies: Reply[] = [];
  private rows: object[] = [];

  constructor(
    private readonly statements: readonly Statement[],
    /** Undefined where the session may change between transactions. */
    private readonly prepared: Prepared | undefined,
    /** `pg` reads these two, and wraps the callback to clear its timer. */
    readonly query_timeout: number,
    public callback: (error: Error | null, replies?: Reply[]) => void,
  ) {
    this.values = statements.map(({ parameters }) => parameters.map((each) => prepareValue(each)));
  }

  submit(connection: pg.Connection): void {
    const { statements, values } = this;
    // The simple protocol plans afresh and keeps nothing, which suits DDL.
    const [first] = statements;
    if (statements.length === 1 && first?.parameters.length === 0) {
      connection.query(first.sql);
      return;
    }
    connection.stream.cork();
    statements.forEach(({ sql }, index) => {
      const parsed = (this.sent[index] = this.prepare(connection, sql));
      connection.bind({ statement: parsed.name, values: values[index] }, true);
      if (!parsed.columns) connection.describe({ type: 'P' }, true);
      connection.execute(null, true);
    });
    connection.sync();
    connection.stream.uncork();
  }

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.running.columns = fields.map(({ name, dataTypeID }) => ({
      name,
      parse: TYPES.getTypeParser(dataTypeID) as unknown as Column['parse'],
    }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Record<string, unknown> = {};
    this.running.columns?.forEach(({ name, parse }, index) => {
      const text = fields[index] ?? null;
      row[name] = text === null ? null : parse(text);
    });
    this.rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.running.columns ??= [];
    const [, command = '', count = 0] = /^(\w*).*?(\d+)?$/.exec(text) ?? [];
    this.replies.push({ command, rows: this.rows, numAffectedRows: BigInt(count) });
    this.rows = [];
  }

  handleReadyForQuery(): void {
    for (const [sql, parsed] of this.parsed) this.prepared?.set(sql, parsed);
    this.callback(null, this.replies);
  }

  handleError(error: Error): void {
    this.callback(error);
  }

  private get running(): Parsed {
    return (this.sent[this.replies.length] ??= { name: '' });
  }

  /** Names it by a digest of the SQL, which means one statement in any session. */
  private prepare(connection: pg.Connection, sql: string): Parsed {
    const known = this.prepared?.get(sql) ?? this.parsed.get(sql);
    if (known) return known;
    const parsed = { name: this.prepared ? hash('sha256', sql, 'base64url') : '' };
    if (parsed.name) {
      // A pipeline that failed may have left it behind. Closing one that isn't there is no error.
      connection.close({ type: 'S', name: parsed.name }, true);
      this.parsed.set(sql, parsed);
    }
    connection.parse({ name: parsed.name, text: sql, types: [] }, true);
    return parsed;
  }
}
