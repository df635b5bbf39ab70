import type { MessageLease } from '../../ports/outbox-table.js';
import type { NewWork, WorkCount, WorkQuery, WorkRow } from '../../ports/work-table.js';
import type { WorkState, WorkTable } from '../../ports/work-table.js';
import { IS_WORK, type Numeric, type SqlRunner } from './sql-outbox-table.js';
import { allOf, insertInto, raw, sql, type Sql } from './sql.js';

interface Row {
  id: string;
  topic: string;
  tenant_id: string;
  body: string;
  state: WorkState;
  attempts: Numeric;
  error: string | null;
  due_ms: Numeric | null;
  created_ms: Numeric;
}

/** Unfinished work, as rows of the outbox's table. One that has failed has no `due_at`. */
export class SqlWorkTable implements WorkTable {
  private readonly table: Sql;

  constructor(
    private readonly runner: SqlRunner,
    name: string,
  ) {
    this.table = raw(name);
  }

  add({ id, topic, tenantId, body }: NewWork, owner: string, ttlMs: number): Promise<void> {
    const { time } = this.runner.dialect;
    const lease = { owner, attempts: 1, not_before: time.now(), due_at: time.fromNow(ttlMs) };
    return this.runner.write(
      insertInto(this.table, { id, topic, tenant_id: tenantId, body, ...lease }),
    );
  }

  async take({ id, owner }: MessageLease, ttlMs: number): Promise<WorkRow | undefined> {
    const dueAt = this.runner.dialect.time.fromNow(ttlMs);
    await this.runner.write(sql`update ${this.table} set owner = ${owner}, due_at = ${dueAt}
      where id = ${id} and due_at is not null`);
    return (await this.select(sql`id = ${id}`, 'look-up'))[0];
  }

  hold(id: string, owner?: string, attempts?: number): Promise<boolean> {
    return this.runner.fence(sql`update ${this.table} set attempts = ${attempts ?? raw('attempts')}
      where ${leasedTo(id, owner)}`);
  }

  remove(id: string, owner?: string): Promise<boolean> {
    return this.runner.fence(sql`delete from ${this.table} where ${leasedTo(id, owner)}`);
  }

  async restart(id: string): Promise<boolean> {
    const restart = sql`update ${this.table}
      set owner = null, attempts = 0, due_at = ${this.runner.dialect.time.now()} where id = ${id}`;
    return (await this.runner.query(restart, 'write')).numAffectedRows === 1n;
  }

  list({ tenantId, id, state, limit, offset }: WorkQuery): Promise<WorkRow[]> {
    const conditions = allOf(
      sql`tenant_id = ${tenantId} and ${IS_WORK}`,
      id !== undefined && sql`id = ${id}`,
      state !== undefined && sql`${this.state()} = ${state}`,
    );
    const page = sql`${conditions} order by not_before, id limit ${limit} offset ${offset}`;
    return this.select(page, id === undefined ? 'scan' : 'look-up');
  }

  async count(tenantId: string): Promise<WorkCount[]> {
    const since = this.runner.dialect.time.read(raw('min(not_before)'));
    const counts = sql`select ${this.state()} as state, count(*) as count, ${since} as since
      from ${this.table} where tenant_id = ${tenantId} and ${IS_WORK} group by 1`;
    const { rows } = await this.runner.query(counts, 'scan');
    return (rows as { state: WorkState; count: Numeric; since: Numeric }[]).map((row) => ({
      state: row.state,
      count: Number(row.count),
      since: new Date(Number(row.since)),
    }));
  }

  private state(): Sql {
    return sql`case when due_at is null then 'failed'
      when owner is not null and due_at > ${this.runner.dialect.time.now()} then 'running'
      else 'waiting' end`;
  }

  private async select(conditions: Sql, kind: 'look-up' | 'scan'): Promise<WorkRow[]> {
    const { time } = this.runner.dialect;
    const select = sql`select id, topic, tenant_id, body, attempts, error, ${this.state()} as state,
        ${time.read(raw('due_at'))} as due_ms, ${time.read(raw('not_before'))} as created_ms
      from ${this.table} where ${conditions}`;
    const { rows } = await this.runner.query(select, kind);
    return (rows as Row[]).map((row) => ({
      id: row.id,
      topic: row.topic,
      tenantId: row.tenant_id,
      body: row.body,
      state: row.state,
      attempts: Number(row.attempts),
      error: row.error ?? undefined,
      dueAt: row.due_ms === null ? undefined : new Date(Number(row.due_ms)),
      createdAt: new Date(Number(row.created_ms)),
    }));
  }
}

function leasedTo(id: string, owner: string | undefined): Sql {
  return allOf(sql`id = ${id}`, owner !== undefined && sql`owner = ${owner}`);
}
