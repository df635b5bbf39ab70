import type {
  DeadQuery,
  DeadRow,
  LeasedMessage,
  MessageLease,
  NewMessage,
  OutboxCounts,
  OutboxTable,
  Settlement,
} from '../ports/outbox-table.js';

/** Runs one statement, in the transaction in force if there is one, and gives its rows. */
export type RunStatement = (sql: string, values: unknown[]) => Promise<unknown[]>;

/** Numbers are read as text or as numbers, as the host's type parsers have it. */
type Numeric = number | string;

interface MessageRow {
  id: string;
  topic: string;
  group_name: string | null;
  attempts: Numeric;
  body: string;
}

const NOW = 'statement_timestamp()';
const fromNow = (ms: string): string => `${NOW} + ${ms} * interval '1 millisecond'`;
const epochMs = (time: string): string => `floor(extract(epoch from ${time}) * 1000)`;

/**
 * The outbox in the tables of `outboxSchemaV1`, whose triggers keep the groups in order. Each
 * operation is one statement on the database's clock, so a paused relay holds no lock.
 */
export class PgOutboxTable implements OutboxTable {
  constructor(
    private readonly run: RunStatement,
    private readonly table: string,
  ) {}

  async add({ id, topic, group, body, at }: NewMessage): Promise<void> {
    const message = `select $1::uuid as id, $2::text as topic, $3::text as group_name,
      $4::text as body, greatest(to_timestamp($5::float8 / 1000), ${NOW}) as not_before`;
    await this.run(this.insert(message), [id, topic, group ?? null, body, at?.getTime() ?? null]);
  }

  async lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage[]> {
    // The inner limit is for the planner, which else expects a tenth of the table. Rows are locked
    // only as the outer limit asks for them.
    const rows = await this.rows<MessageRow>(
      `update ${this.table}
       set owner = $4, due_at = ${fromNow('$5::float8')}, attempts = attempts + 1
       where id = any(array(
         select taken.id from unnest($1::text[], $2::int[]) as wanted (topic, most), lateral (
           select id from (
             select id from ${this.table} where topic = wanted.topic and due_at <= ${NOW}
             order by due_at limit $3 for update skip locked
           ) as due limit wanted.most
         ) as taken))
       returning id, topic, group_name, attempts, body`,
      [[...limits.keys()], [...limits.values()], Math.max(0, ...limits.values()), owner, ttlMs],
    );
    return rows.map((row) => ({ ...messageOf(row), attempt: Number(row.attempts) }));
  }

  async renew(leases: readonly MessageLease[], ttlMs: number): Promise<void> {
    await this.run(
      `update ${this.table} set due_at = ${fromNow('$3::float8')} where ${STILL_LEASED}`,
      [...leaseColumns(leases), ttlMs],
    );
  }

  async settle(settlements: readonly Settlement[]): Promise<void> {
    const handled = settlements.filter(({ kind }) => kind === 'handled');
    const failed = settlements.filter((settlement) => settlement.kind !== 'handled');
    if (handled.length > 0) {
      await this.run(`delete from ${this.table} where ${STILL_LEASED}`, leaseColumns(handled));
    }
    if (failed.length === 0) return;
    const isFailure = 'm.id = any($1) and m.id = f.id and m.owner = f.owner';
    await this.run(
      `with f (id, owner, error, delay_ms) as (
         select * from unnest($1::uuid[], $2::uuid[], $3::text[], $4::float8[])
       ), postponed as (
         update ${this.table} m set owner = null, error = f.error, due_at = ${fromNow('f.delay_ms')}
         from f where ${isFailure} and f.delay_ms is not null
       ), dead as (
         delete from ${this.table} m using f where ${isFailure} and f.delay_ms is null
         returning m.id, topic, group_name, attempts, ${NOW}, f.error, body
       )
       insert into ${this.table}_dead (id, topic, group_name, attempts, died_at, error, body)
       select * from dead`,
      [
        ...leaseColumns(failed),
        failed.map(({ error }) => error),
        failed.map((failure) => (failure.kind === 'retry' ? failure.delayMs : null)),
      ],
    );
  }

  async count(topic?: string): Promise<OutboxCounts> {
    const [row] = await this.rows<Record<'pending' | 'total' | 'dead' | 'since', Numeric | null>>(
      `select count(*) filter (where not_before <= ${NOW}) as pending, count(*) as total,
         ${epochMs('min(not_before)')} as since,
         (select count(*) from ${this.table}_dead where ${OF_TOPIC}) as dead
       from ${this.table} where ${OF_TOPIC}`,
      [topic ?? null],
    );
    const pending = Number(row?.pending);
    return {
      pending,
      scheduled: Number(row?.total) - pending,
      dead: Number(row?.dead),
      pendingSince: pending > 0 ? new Date(Number(row?.since)) : undefined,
    };
  }

  async listDead({ topic, limit, offset }: DeadQuery): Promise<DeadRow[]> {
    const rows = await this.rows<MessageRow & { error: string; died_ms: Numeric }>(
      `select id, topic, group_name, attempts, body, error, ${epochMs('died_at')} as died_ms
       from ${this.table}_dead where ${OF_TOPIC} order by died_at desc, id desc limit $2 offset $3`,
      [topic ?? null, limit, offset],
    );
    return rows.map((row) => ({
      ...messageOf(row),
      attempts: Number(row.attempts),
      error: row.error,
      diedAt: new Date(Number(row.died_ms)),
    }));
  }

  async retry(id: string): Promise<boolean> {
    const rows = await this.run(
      `with dead as (delete from ${this.table}_dead where id = $1 returning *)
       ${this.insert(`select *, ${NOW} as not_before from dead`)} returning id`,
      [id],
    );
    return rows.length > 0;
  }

  async discard(id: string): Promise<boolean> {
    const rows = await this.run(`delete from ${this.table}_dead where id = $1 returning id`, [id]);
    return rows.length > 0;
  }

  /** A message of a group is not due before the commit has given it its place. */
  private insert(messages: string): string {
    return `insert into ${this.table} (id, topic, group_name, body, not_before, due_at, added_by)
      select id, topic, group_name, body, not_before,
        case when group_name is null then not_before end,
        case when group_name is not null then pg_current_xact_id() end
      from (${messages}) as message`;
  }

  private rows<Row>(sql: string, values: unknown[]): Promise<Row[]> {
    return this.run(sql, values) as Promise<Row[]>;
  }
}

const OF_TOPIC = '($1::text is null or topic = $1)';
const STILL_LEASED =
  'id = any($1::uuid[]) and (id, owner) in (select * from unnest($1::uuid[], $2::uuid[]))';

function leaseColumns(leases: readonly MessageLease[]): string[][] {
  return [leases.map(({ id }) => id), leases.map(({ owner }) => owner)];
}

function messageOf({ id, topic, group_name, body }: MessageRow): Omit<NewMessage, 'at'> {
  return { id, topic, group: group_name ?? undefined, body };
}
