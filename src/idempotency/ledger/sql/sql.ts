/** A statement, ready for the driver. */
export interface SqlStatement {
  readonly sql: string;
  readonly parameters: readonly unknown[];
  /** Set where the statement only calls a function of the ledger's, so that several can travel as one. */
  readonly calls?: string;
  /** Set on the insert of a message that has a group, for a ledger that gives it its place at the commit. */
  readonly joins?: { readonly id: string; readonly group: string };
}

/** What a statement gave. */
export interface SqlResult {
  readonly rows: unknown[];
  /** Of a write that gives no rows. */
  readonly numAffectedRows?: bigint;
}

/** A piece of SQL, whose values stay parameters. */
export class Sql {
  constructor(
    private readonly texts: readonly string[],
    private readonly values: readonly unknown[],
  ) {}

  compile(dialect: SqlDialect): SqlStatement {
    const parameters: unknown[] = [];
    return { sql: this.write(parameters, dialect), parameters };
  }

  private write(parameters: unknown[], dialect: SqlDialect): string {
    return this.values.reduce<string>((text, value, index) => {
      const part =
        value instanceof Sql
          ? value.write(parameters, dialect)
          : dialect.placeholder(parameters.push(value ?? null));
      return text + part + (this.texts[index + 1] ?? '');
    }, this.texts[0] ?? '');
  }
}

export function sql(texts: TemplateStringsArray, ...values: unknown[]): Sql {
  return new Sql(texts, values);
}

/** For the names of tables and columns. Never give it a user's text. */
export function raw(text: string): Sql {
  return new Sql([text], []);
}

export function joined(values: readonly unknown[], separator = ', '): Sql {
  return new Sql(
    values.map((_, index) => (index === 0 ? '' : separator)),
    values,
  );
}

/** The conditions that are given, joined by `and`. */
export function allOf(...conditions: (Sql | false)[]): Sql {
  return joined([raw('true'), ...conditions.filter(Boolean)], ' and ');
}

/** An `insert` of one row, from its values by column. */
export function insertInto(table: Sql, row: Readonly<Record<string, unknown>>): Sql {
  const columns = raw(Object.keys(row).join(', '));
  return sql`insert into ${table} (${columns}) values (${joined(Object.values(row))})`;
}

/** How a table's columns keep a time, and whose clock it is compared with. */
export interface TimeColumns {
  now(): Sql;
  fromNow(ms: number): Sql;
  from(date: Date): Sql;
  /** As milliseconds since the epoch: a number, or its text. */
  read(column: Sql): Sql;
}

/** Whole milliseconds since the epoch, on this process's clock. */
export const EPOCH_MILLISECONDS: TimeColumns = {
  now: () => sql`${Date.now()}`,
  fromNow: (ms) => sql`${Math.ceil(Date.now() + ms)}`,
  from: (date) => sql`${date.getTime()}`,
  read: (column) => column,
};

/** What differs between databases in the statements of receipts and of the outbox. */
export interface SqlDialect {
  /** The placeholder of the parameter at this position, which counts from 1. */
  placeholder(position: number): string;
  readonly time: TimeColumns;
  /** Whether all writers take turns, so that a poll must not write unless it has found something. */
  readonly hasOneWriter: boolean;
  /** Ends a select, so that it locks its rows and passes over those that are locked already. */
  readonly skipLocked: Sql;
  /** The column that leads straight to a row, whatever its table. */
  readonly rowId: Sql;
  isAmong(column: Sql, values: readonly string[]): Sql;
  /** The select is run once, so its limit holds. */
  isIn(column: Sql, select: Sql): Sql;
  /** The columns that put a new message at the end of its group, `due_at` among them. */
  joinGroup(outbox: Sql, group: string, notBefore: Sql): Record<string, unknown>;
  /** Holds for the messages that are in the index of groups. */
  readonly isInGroupIndex: Sql;
  /** Names a table in an update that must find its rows by their primary key, if that takes a hint. */
  readonly byKey?: (table: Sql) => Sql;
  /**
   * Turns a condition into one that fails its statement where it is false, so that the commit can
   * follow a write with no wait for its result. Worth having where a statement is a round trip.
   */
  readonly assert?: (condition: Sql) => Sql;
  /** Whether the error is that failure. */
  isFailedAssertion?(error: unknown): boolean;
}
