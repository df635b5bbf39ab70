import { sql, type RawBuilder } from 'kysely';
import type { EngineName } from '../engines/engine.js';
import type { Migration } from '../migration.js';

/**
 * FTS5 writes a segment at each commit, and merging such small ones costs more than all else in a
 * create. So, like GIN, it gets rows in batches. Those past this `seq` wait, and searches read them.
 */
const LAST_INDEXED = sql`(select ifnull(max(id), 0) from entry_search_docsize)`;

/** Each term is indexed behind its type's scope, so a search doesn't meet other types' entries. */
const FULL_TEXT: Record<EngineName, RawBuilder<unknown>[]> = {
  sqlite: [
    // Without content, a delete notes one number. Otherwise it would write each of the words again.
    sql`create virtual table entry_search using fts5(
      terms, content = '', contentless_delete = 1, tokenize = ascii, detail = none
    )`,
    // The share of deleted rows at which a level is rewritten. The usual 10% triples an update's cost.
    sql`insert into entry_search (entry_search, rank) values ('deletemerge', 50)`,
    // Merging eight segments at a time, not four, rewrites each word less often.
    sql`insert into entry_search (entry_search, rank) values ('automerge', 8)`,
    sql`create view entry_index_waiting as select * from entry_index where seq > ${LAST_INDEXED}`,
    sql`create trigger entry_search_insert after insert on entry_index
    when new.seq % 128 = 0 or length(new.terms) > 8192 begin
      insert into entry_search (rowid, terms)
      select seq, replace(terms, ' ', ' ' || scope) from entry_index_waiting order by seq;
    end`,
    sql`create trigger entry_search_update after update of terms on entry_index
    when old.terms <> new.terms and old.seq <= ${LAST_INDEXED} begin
      delete from entry_search where rowid = old.seq;
      insert into entry_search (rowid, terms)
      values (new.seq, replace(new.terms, ' ', ' ' || new.scope));
    end`,
    sql`create trigger entry_search_delete after delete on entry_index begin
      delete from entry_search where rowid = old.seq;
    end`,
  ],
  postgres: [
    // The cost keeps the planner from calling it for every row of a small table.
    sql`create function entry_terms(scope text, terms text) returns tsvector
      language plpgsql immutable strict parallel safe cost 1000 as $$ begin
        return array_to_tsvector(string_to_array(ltrim(replace(terms, ' ', ' ' || scope)), ' '));
      end $$`,
    // In kB. A longer list is cheaper to merge for each row, but every search reads all of it.
    sql`create index entry_search on entry_index using gin (entry_terms(scope, terms))
      with (gin_pending_list_limit = 4096)`,
  ],
};

const OF_DELETED_TYPE = sql`entry_id in (select id from entries where type_id = old.id)`;

/** The foreign keys would do this entry by entry, which holds SQLite's one writer for longer. */
const DELETE_BY_TYPE = sql`create trigger content_types_delete before delete on content_types begin
  delete from entry_index where ${OF_DELETED_TYPE};
  delete from entry_order where ${OF_DELETED_TYPE};
  delete from entry_values where ${OF_DELETED_TYPE};
end`;

/** Only makes the tables and lists the work: the entries are indexed in batches, at the boot. */
export const entryIndex: Migration = {
  name: 'entry-index',
  async up({ db, engine, types: { key, json } }) {
    const entryId = sql`${key} not null references entries (id) on delete cascade`;
    // FTS5 knows a row by a number, which must outlast a vacuum.
    const identity =
      engine === 'sqlite'
        ? sql`seq integer primary key, entry_id ${entryId} unique`
        : sql`entry_id ${entryId} primary key`;
    const statements = [
      sql`create table entry_index (
        ${identity},
        scope ${key} not null,
        sort_keys ${json} not null,
        terms ${key} not null
      )`,
      ...FULL_TEXT[engine],

      sql`create table entry_order (
        entry_id ${entryId},
        field_key ${key} not null,
        ascending ${key} not null,
        descending ${key} not null,
        primary key (entry_id, field_key)
      ) ${engine === 'sqlite' ? sql`without rowid` : sql``}`,
      sql`create index entry_order_ascending on entry_order (field_key, ascending, entry_id)`,
      sql`create index entry_order_descending on entry_order (field_key, descending, entry_id)`,
      ...(engine === 'sqlite' ? [DELETE_BY_TYPE] : []),

      sql`create table entry_index_backlog (
        type_id ${key} not null primary key references content_types (id) on delete cascade,
        after_id ${key} not null
      )`,
      sql`insert into entry_index_backlog (type_id, after_id) select id, '' from content_types`,
    ];
    for (const statement of statements) await statement.execute(db);
  },
};
