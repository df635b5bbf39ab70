import { sql } from 'kysely';
import type { Database } from '../../platform/database/database.js';

/**
 * Holds until the transaction ends. With statistics that are missing or old, PostgreSQL would
 * read and sort the rest of a type for every slice of it.
 */
export async function preferIndexes({ engine, query }: Database): Promise<void> {
  if (engine === 'sqlite') return;
  for (const setting of ['enable_seqscan', 'enable_bitmapscan', 'enable_sort', 'jit']) {
    await sql`set local ${sql.raw(setting)} = off`.execute(query);
  }
}
