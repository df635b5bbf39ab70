import { sql } from 'kysely';
import { fold } from '../../fold.js';
import type { Migration, MigrationTools } from '../migration.js';

const FILES_A_QUERY = 500;

/** Lists every entry to be indexed again. That is done in batches, at the boot. */
export const searchWords: Migration = {
  name: 'search-words',
  async up(tools) {
    const statements = [
      sql`alter table entry_index add column segmenter integer not null default 0`,
      sql`create index entry_index_by_segmenter on entry_index (segmenter) where segmenter > 0`,
      sql`delete from entry_index_backlog`,
      sql`insert into entry_index_backlog (type_id, after_id) select id, '' from content_types`,
    ];
    for (const statement of statements) await statement.execute(tools.db);
    await foldFilesAgain(tools);
  },
};

/** Files are searched by folded text too, and only an equally folded search finds it. */
async function foldFilesAgain({ db, progress }: MigrationTools): Promise<void> {
  for (let afterId: string | undefined = '', done = 0; afterId !== undefined;) {
    const { rows }: { rows: { id: string; search_text: string }[] } = await sql<never>`
      select id, search_text from media where id > ${afterId}
      order by id limit ${FILES_A_QUERY}`.execute(db);
    for (const { id, search_text } of rows) {
      const folded = fold(search_text);
      if (folded === search_text) continue;
      await sql`update media set search_text = ${folded} where id = ${id}`.execute(db);
    }
    if (rows.length > 0) progress(`${(done += rows.length)} files`);
    afterId = rows.at(-1)?.id;
  }
}
