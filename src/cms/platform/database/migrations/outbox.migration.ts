import { sql } from 'kysely';
import { outboxSchemaV1 } from '../../../../idempotency/index.js';
import type { Migration } from '../migration.js';

/** Times are milliseconds since the epoch. With one writer, row ids are in the order of commits. */
const ON_SQLITE = [
  `create table outbox (
    position integer primary key,
    id text not null unique,
    topic text not null,
    group_name text,
    not_before bigint not null,
    due_at bigint,
    owner text,
    attempts integer not null default 0,
    error text,
    body text not null
  )`,
  'create index outbox_due on outbox (topic, due_at) where due_at is not null',
  'create index outbox_lines on outbox (group_name, position) where group_name is not null',
  `create trigger outbox_advance_group after delete on outbox when old.group_name is not null
  begin
    update outbox set due_at = max(not_before, cast(unixepoch('subsec') * 1000 as integer))
    where due_at is null
      and position = (select min(position) from outbox where group_name = old.group_name);
  end`,
  `create table outbox_dead (
    id text primary key,
    topic text not null,
    group_name text,
    attempts integer not null,
    died_at bigint not null,
    error text not null,
    body text not null
  )`,
  'create index outbox_dead_by_time on outbox_dead (died_at, id)',
];

export const outbox: Migration = {
  name: 'outbox',
  async up({ db, engine }) {
    for (const statement of engine === 'sqlite' ? ON_SQLITE : outboxSchemaV1('outbox')) {
      await sql.raw(statement).execute(db);
    }
  },
};
