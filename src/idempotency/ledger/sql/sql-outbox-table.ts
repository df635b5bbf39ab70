import type {
  DeadQuery,
  DeadRow,
  LeasedMessage,
  MessageFilter,
  MessageLease,
  NewMessage,
  OutboxCounts,
  OutboxTable,
  Settlement,
} from '../../ports/outbox-table.js';
import { WORK_TOPIC_PREFIX } from '../../ports/work-table.js';
import { allOf, insertInto, joined, raw, sql } from './sql.js';
import type { Sql, SqlDialect, SqlResult, SqlStatement } from './sql.js';

/** How a table runs its statements: in the ledger's current transaction, or else by themselves. */
export interface SqlRunner {
  readonly dialect: SqlDialect;
  query(statement: Sql, kind: 'write' | 'look-up' | 'scan'): Promise<SqlResult>;
  /** For a write whose result nobody needs. */
  write(statement: Sql): Promise<void>;
  addMessage(statement: Sql, joins: SqlStatement['joins']): Promise<void>;
  /** For a write that must change one row. */
  fence(statement: Sql): Promise<boolean>;
  transaction<T>(work: () => Promise<T>): Promise<T>;
}

/** Numbers come as text or as numbers, as the host's type parsers have it. */
export type Numeric = number | string;

export interface MessageRow {
  id: string;
  topic: string;
  group_name: string | null;
  tenant_id: string;
  attempts: Numeric;
  body: string;
}

/** The update that leases messages, and whom to. */
export interface Leasing {
  readonly update: Sql;
  readonly owner: string;
}

/** Spelled as in the index of unfinished work, or the database would not use that. */
export const IS_WORK = raw(
  `substr(topic, 1, ${WORK_TOPIC_PREFIX.length}) = '${WORK_TOPIC_PREFIX}'`,
);

/** Of a message that is due: if it still has an owner, that one's lease has run out too. */
const LAPSES = raw('lapses + case when owner is null then 0 else 1 end');
const LAPSES_OF_A_SUSPECT = raw('2');

const ID = raw('id');
export const MESSAGE = raw('id, topic, group_name, tenant_id, attempts, body');

/**
 * The outbox in SQL. A message is leased through `due_at`, which is null while it waits behind
 * another of its group: the tables' triggers keep the groups in order. The relay's operations
 * are each one round trip, so a paused relay holds no lock.
 */
export class SqlOutboxTable implements OutboxTable {
  protected readonly table: Sql;
  protected readonly byId: Sql;
  protected readonly dead: Sql;

  constructor(
    protected readonly runner: SqlRunner,
    name: string,
  ) {
    this.table = raw(name);
    this.byId = runner.dialect.byKey?.(this.table) ?? this.table;
    this.dead = raw(`${name}_dead`);
  }

  add({ id, topic, group, tenantId, body, at }: NewMessage): Promise<void> {
    const { dialect } = this.runner;
    const notBefore = at && at.getTime() > Date.now() ? dialect.time.from(at) : dialect.time.now();
    const place =
      group === undefined ? { due_at: notBefore } : dialect.joinGroup(this.table, group, notBefore);
    const row = { id, topic, group_name: group, tenant_id: tenantId, body, not_before: notBefore };
    const joins = group === undefined ? undefined : { id, group };
    return this.runner.addMessage(insertInto(this.table, { ...row, ...place }), joins);
  }

  lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
    maxBytes: number,
  ): Promise<LeasedMessage[]> {
    const { time, skipLocked } = this.runner.dialect;
    const ofEachTopic = Array.from(limits, ([topic, limit]) => {
      const due = sql`select id, due_at, octet_length(body) as bytes from ${this.table}
        where topic = ${topic} and due_at <= ${time.now()} and ${LAPSES} < ${LAPSES_OF_A_SUSPECT}
        order by due_at limit ${limit} ${skipLocked}`;
      return sql`select id from (
          select id, sum(bytes) over (order by due_at rows unbounded preceding) - bytes as ahead
          from (${due}) as due
        ) as sized where ahead < ${maxBytes}`;
    });
    return this.take(joined(ofEachTopic, ' union all '), owner, ttlMs);
  }

  async leaseSuspect(
    topics: readonly string[],
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage | undefined> {
    const { dialect } = this.runner;
    // With `topic` as a bare column, the database might read the index of all due messages.
    const suspect = sql`select id from ${this.table}
      where lapses > 0 and ${LAPSES} >= ${LAPSES_OF_A_SUSPECT} and due_at <= ${dialect.time.now()}
        and ${dialect.isAmong(raw('substr(topic, 1)'), topics)}
      order by due_at limit 1 ${dialect.skipLocked}`;
    return (await this.take(suspect, owner, ttlMs))[0];
  }

  renew(leases: readonly MessageLease[], ttlMs: number): Promise<void> {
    const dueAt = this.runner.dialect.time.fromNow(ttlMs);
    return this.runner.write(
      sql`update ${this.byId} set due_at = ${dueAt} where ${this.stillLeased(leases)}`,
    );
  }

  async settle(settlements: readonly Settlement[]): Promise<void> {
    const { table, byId } = this;
    const { time } = this.runner.dialect;
    const writes: Sql[] = [];
    const released = settlements.filter((settlement) => settlement.kind === 'released');
    for (const ms of new Set(released.map(({ delayMs }) => delayMs))) {
      const dueAt = ms === 0 ? raw('not_before') : time.fromNow(ms);
      writes.push(sql`update ${byId} set owner = null, due_at = ${dueAt}, attempts = attempts - 1
        where ${this.stillLeased(released.filter(({ delayMs }) => delayMs === ms))}`);
    }
    for (const settlement of settlements) {
      if (settlement.kind === 'handled' || settlement.kind === 'released') continue;
      const { id, owner, error } = settlement;
      const isLeased = sql`id = ${id} and owner = ${owner}`;
      if (settlement.kind === 'dead') {
        // The update locks the row, so that no other relay takes it between the copy and the delete.
        writes.push(
          sql`update ${table} set error = ${error} where ${isLeased}`,
          sql`insert into ${this.dead} (${MESSAGE}, error, died_at)
            select ${MESSAGE}, error, ${time.now()} from ${table} where ${isLeased}`,
        );
      } else {
        const dueAt = settlement.kind === 'parked' ? null : time.fromNow(settlement.delayMs);
        const uncounted = settlement.kind === 'postponed' ? 1 : 0;
        writes.push(sql`update ${table}
          set owner = null, error = ${error}, due_at = ${dueAt}, lapses = 0,
            attempts = attempts - ${uncounted}
          where ${isLeased}`);
      }
    }
    const ended = settlements.filter(({ kind }) => kind === 'handled' || kind === 'dead');
    await this.writeSettlements(writes, ended);
  }

  async count(filter: MessageFilter): Promise<OutboxCounts> {
    const { time } = this.runner.dialect;
    const count = sql`select count(case when not_before <= ${time.now()} then 1 end) as pending,
        count(*) as total, ${time.read(raw('min(not_before)'))} as since,
        (select count(*) from ${this.dead} where ${matching(filter)}) as dead
      from ${this.table} where ${matching(filter)} and not ${IS_WORK}`;
    const [row] = await this.rows<Record<'pending' | 'total' | 'dead' | 'since', Numeric>>(
      count,
      'scan',
    );
    const pending = Number(row?.pending);
    return {
      pending,
      scheduled: Number(row?.total) - pending,
      dead: Number(row?.dead),
      pendingSince: pending > 0 ? new Date(Number(row?.since)) : undefined,
    };
  }

  async listDead({ id, oldestFirst, limit, offset, ...filter }: DeadQuery): Promise<DeadRow[]> {
    const diedMs = this.runner.dialect.time.read(raw('died_at'));
    const conditions = allOf(matching(filter), id !== undefined && sql`id = ${id}`);
    const order = raw(oldestFirst ? 'died_at, id' : 'died_at desc, id desc');
    const page = sql`select ${MESSAGE}, error, ${diedMs} as died_ms from ${this.dead}
      where ${conditions} order by ${order} limit ${limit} offset ${offset}`;
    const rows = await this.rows<MessageRow & { error: string; died_ms: Numeric }>(page, 'scan');
    return rows.map((row) => ({
      ...messageOf(row),
      attempts: Number(row.attempts),
      error: row.error,
      diedAt: new Date(Number(row.died_ms)),
    }));
  }

  retry(id: string, tenantId?: string): Promise<boolean> {
    return this.runner.transaction(async () => {
      const row = await this.removeDead(id, tenantId);
      if (row) await this.add(messageOf(row));
      return row !== undefined;
    });
  }

  async discard(id: string, tenantId?: string): Promise<boolean> {
    return (await this.removeDead(id, tenantId)) !== undefined;
  }

  /** A relay locks its batches in no order, so waiting for a locked row could deadlock. */
  hasten(groups: readonly string[]): Promise<void> {
    const { dialect } = this.runner;
    const now = dialect.time.now();
    const waiting = sql`select id from ${this.table}
      where ${dialect.isAmong(raw('group_name'), groups)} and ${dialect.isInGroupIndex}
        and due_at > ${now} ${dialect.skipLocked}`;
    return this.runner.write(this.updateSelected(waiting, sql`due_at = ${now}, owner = null`));
  }

  /** Changes the messages whose ids `select` gives. */
  protected updateSelected(select: Sql, changes: Sql): Sql {
    return sql`update ${this.table} set ${changes} where ${this.runner.dialect.isIn(ID, select)}`;
  }

  /** Runs the update that leases messages, and gives them. */
  protected leased({ update }: Leasing): Promise<MessageRow[]> {
    return this.rows(sql`${update} returning ${MESSAGE}`, 'write');
  }

  /** Makes these writes, and then removes the messages that have ended, all or nothing. */
  protected async writeSettlements(writes: Sql[], ended: readonly MessageLease[]): Promise<void> {
    const { runner, table } = this;
    if (ended.length > 0) writes.push(sql`delete from ${table} where ${this.stillLeased(ended)}`);
    const writeAll = async (): Promise<void> => {
      for (const write of writes) await runner.write(write);
    };
    await (writes.length > 1 ? runner.transaction(writeAll) : writeAll());
  }

  /** Leases the messages whose ids `due` selects. */
  private async take(due: Sql, owner: string, ttlMs: number): Promise<LeasedMessage[]> {
    const { dialect } = this.runner;
    const any = sql`select id from (${due}) as found limit 1`;
    if (dialect.hasOneWriter && (await this.rows(any, 'look-up')).length === 0) return [];
    const lease = sql`lapses = ${LAPSES}, owner = ${owner}, due_at = ${dialect.time.fromNow(ttlMs)},
      attempts = attempts + 1`;
    const rows = await this.leased({ update: this.updateSelected(due, lease), owner });
    return rows.map((row) => ({ ...messageOf(row), attempt: Number(row.attempts) }));
  }

  protected async removeDead(id: string, tenantId?: string): Promise<MessageRow | undefined> {
    const removal = sql`delete from ${this.dead} where id = ${id} and ${matching({ tenantId })}
      returning ${MESSAGE}`;
    return (await this.rows<MessageRow>(removal, 'write'))[0];
  }

  /** A message that this relay has leased twice matches by either lease, which does no harm. */
  protected stillLeased(leases: readonly MessageLease[]): Sql {
    const { dialect } = this.runner;
    const ids = leases.map(({ id }) => id);
    const owners = [...new Set(leases.map(({ owner }) => owner))];
    return sql`${dialect.isAmong(ID, ids)} and ${dialect.isAmong(raw('owner'), owners)}`;
  }

  private async rows<Row>(query: Sql, kind: 'write' | 'look-up' | 'scan'): Promise<Row[]> {
    return (await this.runner.query(query, kind)).rows as Row[];
  }
}

export function matching({ topic, tenantId }: MessageFilter): Sql {
  return allOf(
    topic !== undefined && sql`topic = ${topic}`,
    tenantId !== undefined && sql`tenant_id = ${tenantId}`,
  );
}

function messageOf({ id, topic, group_name, tenant_id, body }: MessageRow): Omit<NewMessage, 'at'> {
  return { id, topic, group: group_name ?? undefined, tenantId: tenant_id, body };
}
