import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Libsql from 'libsql';
import { CmsProcess } from '../../../test/support/cms-process.js';
import { PostgresServer, queryPostgres } from '../../../test/support/postgres-server.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { progress } from '../../report/output.js';
import type { Scope } from '../../rig/scope.js';
import { FULL_ROWS, statementsFor, type Fill } from './fills.js';
import { install, type Install } from './install.js';

/** Databases on one engine, by name. */
interface Host {
  urlOf(name: string): string;
  /** An empty one, or a copy. */
  create(name: string, template?: string): unknown;
  execute(name: string, statements: string[]): unknown;
  drop(name: string): unknown;
}

const INSTALLED = 'installed';

/** Fills and indexes each database once, and lends out copies. */
export class Databases {
  private readonly filled = new Set<string>();
  private copies = 0;

  private constructor(
    private readonly engine: EngineName,
    private readonly host: Host,
    readonly install: Install,
  ) {}

  static async start(scope: Scope, engine: EngineName): Promise<Databases> {
    const host = engine === 'sqlite' ? sqliteHost(scope) : await postgresHost(scope);
    await host.create(INSTALLED);
    return new Databases(engine, host, await install(host.urlOf(INSTALLED)));
  }

  /** The URL of a copy that lasts as long as `scope`. */
  async copy(scope: Scope, fill: Fill | undefined, share: number): Promise<string> {
    const name = `copy_${++this.copies}`;
    await this.host.create(name, fill ? await this.templateOf(fill, share) : INSTALLED);
    scope.own({ stop: () => this.host.drop(name) });
    return this.host.urlOf(name);
  }

  private async templateOf(fill: Fill, share: number): Promise<string> {
    const rows = Math.round(FULL_ROWS[fill] * share);
    const name = `${fill}_${rows}`;
    if (this.filled.has(name)) return name;
    progress(`neighbour, ${this.engine}: making ${rows} ${fill}`);
    await this.host.create(name, INSTALLED);
    await this.host.execute(name, statementsFor(fill, rows, this.engine, this.install));
    await this.reindex(name);
    this.filled.add(name);
    return name;
  }

  /** Entries that were inserted with SQL have no words or sort keys yet. */
  private async reindex(name: string): Promise<void> {
    progress(`neighbour, ${this.engine}: indexing ${name}`);
    const env = { DATABASE_URL: this.host.urlOf(name) };
    // A server works through the backlog before it is ready.
    await this.host.execute(name, [
      "insert into entry_index_backlog select id, '' from content_types",
    ]);
    const cms = await CmsProcess.launch({ env });
    await cms.ready(60 * 60_000).finally(() => cms.stop());
    await this.host.execute(name, []);
  }
}

function sqliteHost(scope: Scope): Host {
  const folder = mkdtempSync(join(tmpdir(), 'onceward-neighbour-'));
  scope.own({ stop: () => rmSync(folder, { recursive: true, force: true }) });
  const pathOf = (name: string): string => join(folder, name);
  return {
    urlOf: (name) => `sqlite:${pathOf(name)}`,
    create: (name, template) => template && copyFileSync(pathOf(template), pathOf(name)),
    execute(name, statements) {
      const database = new Libsql(pathOf(name));
      database.exec('pragma cache_size = -200000; pragma synchronous = off');
      for (const statement of statements) database.exec(statement);
      database.exec('pragma wal_checkpoint(truncate)');
      database.close();
    },
    drop(name) {
      for (const end of ['', '-wal', '-shm']) rmSync(pathOf(name + end), { force: true });
    },
  };
}

async function postgresHost(scope: Scope): Promise<Host> {
  const server = scope.own(await PostgresServer.start({ durable: true }));
  const administer = (sql: string): Promise<unknown> =>
    queryPostgres(server.urlOf('postgres'), sql);
  return {
    urlOf: (name) => server.urlOf(name),
    async create(name, template = 'template1') {
      await administer(`create database ${name} template ${template}`);
      // Or the copy would be written out during the measurement.
      await administer('checkpoint');
    },
    async execute(name, statements) {
      for (const sql of [...statements, 'vacuum analyze'])
        await queryPostgres(server.urlOf(name), sql);
    },
    drop: (name) => administer(`drop database ${name} with (force)`),
  };
}
