import type {
  DeadQuery,
  DeadRow,
  LeasedMessage,
  MessageFilter,
  MessageLease,
  NewMessage,
  OutboxTable,
  Settlement,
} from '../../src/idempotency/index.js';

type Row = LeasedMessage & { attempt: number; notBefore: number; dueAt: number; owner?: string };

/** The port at its plainest, on the global clock and with no transactions. */
export class MemoryOutboxTable implements OutboxTable {
  rows: Row[] = [];
  dead: DeadRow[] = [];

  async add({ at, ...message }: NewMessage) {
    const notBefore = Math.max(at?.getTime() ?? 0, Date.now());
    this.rows.push({ ...message, attempt: 0, notBefore, dueAt: notBefore });
  }

  async lease(limits: ReadonlyMap<string, number>, owner: string, ttlMs: number) {
    const due = this.rows.filter((row) => row.dueAt <= Date.now() && this.isFirstInLine(row));
    due.sort((a, b) => a.dueAt - b.dueAt);
    return [...limits]
      .flatMap(([topic, limit]) => due.filter((row) => row.topic === topic).slice(0, limit))
      .map((row) => {
        Object.assign(row, { owner, dueAt: Date.now() + ttlMs, attempt: row.attempt + 1 });
        return { ...row };
      });
  }

  async renew(leases: readonly MessageLease[], ttlMs: number) {
    for (const row of leases.map((lease) => this.heldBy(lease))) {
      if (row) row.dueAt = Date.now() + ttlMs;
    }
  }

  async settle(settlements: readonly Settlement[]) {
    for (const settlement of settlements) {
      const row = this.heldBy(settlement);
      if (!row) continue;
      if (settlement.kind === 'retry' || settlement.kind === 'postponed') {
        if (settlement.kind === 'postponed') row.attempt--;
        Object.assign(row, { owner: undefined, dueAt: Date.now() + settlement.delayMs });
        continue;
      }
      this.rows = this.rows.filter((other) => other !== row);
      if (settlement.kind === 'handled') continue;
      const { id, topic, group, tenantId, body, attempt: attempts } = row;
      const { error } = settlement;
      this.dead.unshift({ id, topic, group, tenantId, body, attempts, error, diedAt: new Date() });
    }
  }

  async count({ topic }: MessageFilter) {
    const times = this.rows.filter(ofTopic(topic)).map(({ notBefore }) => notBefore);
    const pending = times.filter((time) => time <= Date.now()).length;
    return {
      pending,
      scheduled: times.length - pending,
      dead: this.dead.filter(ofTopic(topic)).length,
      pendingSince: pending > 0 ? new Date(Math.min(...times)) : undefined,
    };
  }

  async listDead({ topic, id, oldestFirst, limit, offset }: DeadQuery) {
    const rows = this.dead.filter(ofTopic(topic)).filter((row) => row.id === (id ?? row.id));
    return (oldestFirst ? rows.reverse() : rows).slice(offset, offset + limit);
  }

  async retry(id: string) {
    const row = this.dead.find((one) => one.id === id);
    if (row)
      await this.add({
        id,
        tenantId: row.tenantId,
        topic: row.topic,
        group: row.group,
        body: row.body,
      });
    return this.discard(id);
  }

  async discard(id: string) {
    const before = this.dead.length;
    this.dead = this.dead.filter((row) => row.id !== id);
    return this.dead.length < before;
  }

  async hasten(groups: readonly string[]) {
    for (const row of this.rows.filter(({ group }) => groups.includes(group!))) {
      Object.assign(row, { owner: undefined, dueAt: Math.min(row.dueAt, Date.now()) });
    }
  }

  protected isFirstInLine(row: Row) {
    return row.group === undefined || this.rows.find(({ group }) => group === row.group) === row;
  }

  protected heldBy({ id, owner }: MessageLease) {
    return this.rows.find((row) => row.id === id && row.owner === owner);
  }
}

function ofTopic(topic?: string) {
  return (row: { topic: string }) => row.topic === (topic ?? row.topic);
}
