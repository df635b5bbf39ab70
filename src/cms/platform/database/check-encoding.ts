import { Logger } from '@nestjs/common';
import { sql } from 'kysely';
import type { Database } from './database.js';

/** `SQL_ASCII` keeps whatever bytes it is given. */
const WHOLE_ENCODINGS = ['UTF8', 'SQL_ASCII'];

const CURE = `create one with "create database <name> encoding 'UTF8' locale 'C' template template0"`;

/** Refuses a new database that can't hold every character. One that is in use still opens. */
export async function checkEncoding(database: Database): Promise<void> {
  if (database.engine !== 'postgres') return;
  const { encoding, used } = await database.query
    .selectNoFrom([
      sql<string>`current_setting('server_encoding')`.as('encoding'),
      sql<boolean>`to_regclass('migrations') is not null`.as('used'),
    ])
    .executeTakeFirstOrThrow();
  if (WHOLE_ENCODINGS.includes(encoding)) return;

  const problem = `the database's encoding is ${encoding}, which can't hold all text: ${CURE}`;
  if (!used) throw new Error(problem);
  new Logger('Database').warn(`DATABASE_URL: ${problem}, and restore a dump of this one into it`);
}
