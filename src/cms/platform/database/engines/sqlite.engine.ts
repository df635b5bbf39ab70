import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import type { SelectModifierNode } from 'kysely';
import { plain } from './engine.js';
import type { Engine, Rows, Session, Statement, Usage } from './engine.js';
import { SqliteReaders } from './sqlite.readers.js';
import { SqliteWriter } from './sqlite.writer.js';

/** SQLite has no row locks and needs none: such a select begins the one write transaction. */
class CompilerWithoutRowLocks extends SqliteQueryCompiler {
  protected override visitSelectModifier(node: SelectModifierNode): void {
    if (!node.modifier || node.modifier === 'Distinct') super.visitSelectModifier(node);
  }
}

/** One transaction writes at a time, while other connections read what is committed. */
export class SqliteEngine implements Engine {
  readonly name = 'sqlite';
  readonly dialect: Engine['dialect'] = {
    createAdapter: () => new SqliteAdapter(),
    createIntrospector: (db) => new SqliteIntrospector(db),
    createQueryCompiler: () => new CompilerWithoutRowLocks(),
  };

  private constructor(
    private readonly writer: SqliteWriter,
    private readonly readers: SqliteReaders,
  ) {}

  static async open(path: string): Promise<SqliteEngine> {
    mkdirSync(dirname(path), { recursive: true });
    createPrivateFile(path);
    return new SqliteEngine(await SqliteWriter.open(path), new SqliteReaders(path));
  }

  read(statement: Statement, usage: Usage): Promise<Rows> {
    return this.readers.read(statement, usage);
  }

  lookUp(statement: Statement, usage: Usage): Promise<Rows> {
    return this.read(statement, usage);
  }

  async write(statement: Statement, usage: Usage): Promise<Rows> {
    const session = await this.begin(usage);
    const rows = await session.query(statement, []).catch(async (error: unknown) => {
      await session.rollback();
      throw error;
    });
    await session.commit([]);
    return rows;
  }

  begin(usage: Usage): Promise<Session> {
    return this.writer.begin(usage);
  }

  probe(statement: Statement): Promise<Rows> {
    return this.readers.readNow(statement);
  }

  /** Any statement will do: the transaction that it begins already excludes all other writers. */
  lockStatement(): Statement {
    return plain('select 1');
  }

  async close(): Promise<void> {
    await this.readers.close();
    await this.writer.close();
  }
}

/** The file holds password hashes and signing secrets. */
function createPrivateFile(path: string): void {
  if (!existsSync(path)) appendFileSync(path, '', { mode: 0o600 });
}
