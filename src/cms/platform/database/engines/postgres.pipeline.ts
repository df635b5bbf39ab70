import { hash } from 'node:crypto';
import pg from 'pg';
import type { Rows, Statement } from './engine.js';

/** What the last statement gave. `command` is its tag's first word, such as `COMMIT`. */
export type Reply = Rows & { readonly command: string };

interface Column {
  readonly name: string;
  readonly parse: (text: string) => unknown;
}

/** The names of a session's prepared statements, by their SQL. */
export type Prepared = Map<string, string>;

const { prepareValue } = (pg as unknown as { utils: { prepareValue(value: unknown): string } })
  .utils;

/** Counts come back as numbers and JSON as its text, so that rows are alike on both engines. */
const TYPES = new pg.TypeOverrides();
TYPES.setTypeParser(pg.types.builtins.INT8, Number);
TYPES.setTypeParser(pg.types.builtins.JSON, String);
TYPES.setTypeParser(pg.types.builtins.JSONB, String);

/**
 * Statements that share one round trip, as a query class of `pg`. Its own pipelining ends each
 * statement with a Sync, for which the server flushes. Here one Sync follows the last, and after
 * an error the server skips the rest.
 */
export class Pipeline implements pg.Submittable {
  private readonly values: string[][];
  private readonly parsed: Prepared = new Map();
  private readonly rows: object[] = [];
  private columns: Column[] = [];
  private tag = '';

  constructor(
    private readonly statements: readonly Statement[],
    /** Undefined where the session may change between transactions. */
    private readonly prepared: Prepared | undefined,
    /** `pg` reads these two, and wraps the callback to clear its timer. */
    readonly query_timeout: number,
    public callback: (error: Error | null, reply?: Reply) => void,
  ) {
    this.values = statements.map(({ parameters }) => parameters.map((each) => prepareValue(each)));
  }

  submit(connection: pg.Connection): void {
    const { statements, values } = this;
    // The simple protocol plans afresh and keeps nothing, which suits DDL.
    if (statements.length === 1 && values[0]!.length === 0) {
      return connection.query(statements[0]!.sql);
    }
    connection.stream.cork();
    statements.forEach(({ sql }, index) => {
      connection.bind({ statement: this.prepare(connection, sql), values: values[index] }, true);
      if (index === statements.length - 1) connection.describe({ type: 'P' }, true);
      connection.execute(null, true);
    });
    connection.sync();
    connection.stream.uncork();
  }

  /** Only the last statement is described, so the rows of earlier ones are passed over. */
  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.columns = fields.map(({ name, dataTypeID }) => ({
      name,
      parse: TYPES.getTypeParser(dataTypeID) as unknown as Column['parse'],
    }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    if (this.columns.length === 0) return;
    const row: Record<string, unknown> = {};
    this.columns.forEach(({ name, parse }, index) => {
      const text = fields[index] ?? null;
      row[name] = text === null ? null : parse(text);
    });
    this.rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    this.tag = text;
  }

  handleReadyForQuery(): void {
    for (const [sql, name] of this.parsed) this.prepared?.set(sql, name);
    const [, command = '', count = 0] = /^(\w*).*?(\d+)?$/.exec(this.tag)!;
    this.callback(null, { command, rows: this.rows, numAffectedRows: BigInt(count) });
  }

  handleError(error: Error): void {
    this.callback(error);
  }

  /** Gives the name to bind: a digest of the SQL, which means one statement in any session. */
  private prepare(connection: pg.Connection, sql: string): string {
    const known = this.prepared?.get(sql) ?? this.parsed.get(sql);
    if (known) return known;
    const name = this.prepared ? hash('sha256', sql, 'base64url') : '';
    if (name) {
      // A pipeline that failed may have left it behind. Closing one that isn't there is no error.
      connection.close({ type: 'S', name }, true);
      this.parsed.set(sql, name);
    }
    connection.parse({ name, text: sql, types: [] }, true);
    return name;
  }
}
