import { isDatabaseFault } from '../../platform/database/database.error.js';
import { SqliteConnection } from '../../platform/database/engines/sqlite.connection.js';

const BUSY_TIMEOUT_MS = 1000;
const BATCH_ROWS = 1000;
const BATCH_BYTES = 2 ** 20;

export interface SourceTable {
  readonly name: string;
  readonly columns: readonly string[];
  /** A column that only names SQLite's own row id. */
  readonly rowIdAlias?: string;
  /** The columns by which it is stored. */
  readonly order: readonly string[];
  readonly rows: number;
}

export type Row = Readonly<Record<string, unknown>>;

export const quote = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** A SQLite file that no other process can open meanwhile. */
export class Source {
  private readonly connection: SqliteConnection;

  constructor(path: string) {
    this.connection = new SqliteConnection(path, BUSY_TIMEOUT_MS);
    try {
      // Every connection to a file with a write-ahead log holds a lock, so an idle server shows too.
      this.all('pragma locking_mode = exclusive');
      this.connection.begin();
    } catch (error) {
      this.close();
      if (!isDatabaseFault(error, 'lock_timeout')) throw error;
      throw new Error(
        `${path} is in use. Stop the server first: what it wrote from now on would be left behind.`,
        { cause: error },
      );
    }
  }

  /** From the file's own catalog, so that none can be forgotten. A full-text index is no table. */
  tables(): SourceTable[] {
    return this.all<{ name: string; wr: number }>(
      `select name, wr from pragma_table_list
      where schema = 'main' and type = 'table' and name not glob 'sqlite_*' order by name`,
    ).map(({ name, wr }) => this.describe(name, wr === 0));
  }

  *batchesOf({ name, columns, order }: SourceTable): Generator<Row[]> {
    const key = order.map(quote).join();
    const bytes = columns.map((column) => `ifnull(octet_length(${quote(column)}), 0)`).join('+');
    let after: unknown[] = [];
    for (;;) {
      const where = after.length > 0 ? `where (${key}) > (${after.map(() => '?').join()})` : '';
      const rest = `from ${quote(name)} ${where} order by ${key} limit ?`;
      // Sizes come from the rows' headers, so no large value is read before its turn.
      const sizes = this.all<{ bytes: number }>(`select ${bytes} as bytes ${rest}`, [
        ...after,
        BATCH_ROWS,
      ]);
      if (sizes.length === 0) return;
      let total = 0;
      const full = sizes.findIndex((size) => (total += size.bytes) >= BATCH_BYTES);
      const keys = order.map((column, at) => `${quote(column)} as "key ${at}"`).join();
      const rows = this.all(`select ${keys}, * ${rest}`, [...after, full + 1 || BATCH_ROWS]);
      after = order.map((_, at) => rows.at(-1)?.[`key ${at}`]);
      yield rows;
    }
  }

  close(): void {
    this.connection.close();
  }

  private describe(name: string, hasRowId: boolean): SourceTable {
    const columns = this.all<{ name: string; type: string; pk: number }>(
      'select name, type, pk from pragma_table_info(?) order by pk',
      [name],
    );
    const key = columns.filter(({ pk }) => pk > 0);
    const [count] = this.all<{ rows: number }>(`select count(*) as rows from ${quote(name)}`);
    return {
      name,
      columns: columns.map((column) => column.name),
      rowIdAlias: key.length === 1 && key[0]?.type === 'INTEGER' ? key[0].name : undefined,
      order: hasRowId ? ['rowid'] : key.map((column) => column.name),
      rows: count?.rows ?? 0,
    };
  }

  private all<T = Row>(sql: string, parameters: unknown[] = []): T[] {
    return this.connection.query({ sql, parameters }).rows as T[];
  }
}
