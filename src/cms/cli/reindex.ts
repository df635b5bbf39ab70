import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import { EntryIndex } from '../entries/indexing/entry-index.js';
import { IndexBacklog } from '../entries/indexing/index-backlog.js';
import type { Config } from '../platform/config/config.js';
import { openDatabase } from '../platform/database/database.module.js';

/** For entries that were changed with SQL. Servers may go on running. */
export async function reindex(config: Config): Promise<string> {
  const database = await openDatabase(config);
  try {
    const types = new ContentTypeRepository(database);
    const backlog = new IndexBacklog(database, types, new EntryIndex(database));
    await backlog.refill();
    return `Entries indexed: ${await backlog.clear()}`;
  } finally {
    await database.close();
  }
}
