import { PgLedger } from '../../../src/idempotency/pg/index.js';
import { queryPostgres, type PostgresServer } from '../../../test/support/postgres-server.js';

export const OUTBOX = 'onceward_ledger.outbox';

export async function createOutbox(postgres: PostgresServer): Promise<string> {
  const url = await postgres.createDatabase();
  await queryPostgres(url, PgLedger.sql());
  return url;
}

/** Adds the messages numbered from `first` on, which have no group and are due. */
export async function addMessages(url: string, first: number, count: number): Promise<void> {
  await queryPostgres(
    url,
    `insert into ${OUTBOX} (id, topic, not_before, due_at, body)
     select gen_random_uuid(), 'bench', now(), now(), format('{"v":1,"payload":{"n":%s}}', n)
     from generate_series($1::int, $1::int + $2::int - 1) n`,
    [first, count],
  );
}

/** Adds one group whose messages fail, as its commits would have left it. */
export async function addFailingGroup(url: string, count: number): Promise<void> {
  await queryPostgres(
    url,
    `with line as (insert into ${OUTBOX}_groups values ('failing', $1::int))
     insert into ${OUTBOX} (id, topic, group_name, position, not_before, due_at, body)
     select gen_random_uuid(), 'bench', 'failing', n, now(), case when n = 1 then now() end,
       '{"v":1,"payload":{"fails":true}}'
     from generate_series(1, $1::int) n`,
    [count],
  );
}
