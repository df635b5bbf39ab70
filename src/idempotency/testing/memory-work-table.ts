import type { MessageLease } from '../ports/outbox-table.js';
import type { NewWork, WorkCount, WorkQuery, WorkRow, WorkTable } from '../ports/work-table.js';
import { WriteConflict, type MemoryDatabase } from './memory-database.js';
import type { MessageRow, Tables } from './memory-database.js';
import { isWork, rowOf } from './memory-outbox-table.js';

/** The unfinished work of a `TestLedger`, as rows of its outbox. */
export class MemoryWorkTable implements WorkTable {
  constructor(private readonly database: MemoryDatabase) {}

  add(work: NewWork, owner: string, ttlMs: number): Promise<void> {
    const now = this.database.now();
    return this.database.write((tables) => {
      if (find(tables, work.id)) throw new WriteConflict('This work has begun already');
      tables.messages.push({ ...rowOf(work, now), owner, attempt: 1, dueAt: now + ttlMs });
    });
  }

  take({ id, owner }: MessageLease, ttlMs: number): Promise<WorkRow | undefined> {
    const dueAt = this.database.now() + ttlMs;
    return this.database.write((tables) => {
      const row = find(tables, id);
      if (row && row.dueAt < Infinity) Object.assign(row, { owner, dueAt });
      return row && this.describe(row);
    });
  }

  hold(id: string, owner?: string, attempts?: number): Promise<boolean> {
    return this.change(id, owner, (row) => (row.attempt = attempts ?? row.attempt));
  }

  remove(id: string, owner?: string): Promise<boolean> {
    return this.change(id, owner, (row, { messages }) => messages.splice(messages.indexOf(row), 1));
  }

  restart(id: string): Promise<boolean> {
    const fresh = { owner: undefined, attempt: 0, dueAt: this.database.now() };
    return this.change(id, undefined, (row) => Object.assign(row, fresh));
  }

  async list({ tenantId, id, state, limit, offset }: WorkQuery): Promise<WorkRow[]> {
    return (await this.all(tenantId))
      .filter((row) => row.id === (id ?? row.id) && row.state === (state ?? row.state))
      .slice(offset, offset + limit);
  }

  async count(tenantId: string): Promise<WorkCount[]> {
    const counts = new Map<string, WorkCount>();
    for (const { state, createdAt } of await this.all(tenantId)) {
      const { count = 0, since = createdAt } = counts.get(state) ?? {};
      counts.set(state, { state, count: count + 1, since });
    }
    return [...counts.values()];
  }

  private all(tenantId: string): Promise<WorkRow[]> {
    return this.database.read(({ messages }) =>
      messages
        .filter((row) => isWork(row) && row.tenantId === tenantId)
        .sort((a, b) => a.notBefore - b.notBefore)
        .map((row) => this.describe(row)),
    );
  }

  private change(
    id: string,
    owner: string | undefined,
    change: (row: MessageRow, tables: Tables) => unknown,
  ): Promise<boolean> {
    return this.database.write((tables) => {
      const row = find(tables, id);
      if (!row || row.owner !== (owner ?? row.owner)) return false;
      change(row, tables);
      return true;
    });
  }

  private describe(row: MessageRow): WorkRow {
    const { id, topic, tenantId, body, error, owner, dueAt, attempt: attempts } = row;
    const work = { id, topic, tenantId, body, error, attempts, createdAt: new Date(row.notBefore) };
    if (dueAt === Infinity) return { ...work, state: 'failed' };
    const isLeased = owner !== undefined && dueAt > this.database.now();
    return { ...work, state: isLeased ? 'running' : 'waiting', dueAt: new Date(dueAt) };
  }
}

function find({ messages }: Tables, id: string): MessageRow | undefined {
  return messages.find((row) => row.id === id);
}
