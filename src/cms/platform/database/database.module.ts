import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { Config } from '../config/config.js';
import { BootError, messageOf } from '../errors/boot.error.js';
import { checkEncoding } from './check-encoding.js';
import { Database } from './database.js';
import { openEngine } from './engines/open-engine.js';
import { migrate } from './migrate.js';
import { MIGRATIONS } from './migrations/index.js';

/** Connects, and brings the schema up to date. */
export async function openDatabase(config: Config): Promise<Database> {
  const location = config.get('DATABASE_URL');
  let database: Database | undefined;
  try {
    const engine = await openEngine(location, config.get('DATABASE_MAX_CONNECTIONS'));
    database = new Database(engine);
    await checkEncoding(database);
    await migrate(database, MIGRATIONS);
    return database;
  } catch (error) {
    // Its threads and sockets would keep a command from exiting.
    await database?.close().catch(() => undefined);
    const which = location.engine === 'sqlite' ? location.path : 'PostgreSQL';
    throw new BootError([`DATABASE_URL: can't use ${which}: ${messageOf(error)}`]);
  }
}

@Module({
  providers: [{ provide: Database, inject: [Config], useFactory: openDatabase }],
  exports: [Database],
})
export class DatabaseModule implements OnApplicationShutdown {
  constructor(private readonly database: Database) {}

  onApplicationShutdown(): Promise<void> {
    return this.database.close();
  }
}
