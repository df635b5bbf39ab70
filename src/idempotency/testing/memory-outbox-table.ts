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
} from '../ports/outbox-table.js';
import { WORK_TOPIC_PREFIX } from '../ports/work-table.js';
import type { MemoryDatabase, MessageRow, Tables } from './memory-database.js';

const LAPSES_OF_A_SUSPECT = 2;

/** The outbox of a `TestLedger`: the port at its plainest, for the few rows of a test. */
export class MemoryOutboxTable implements OutboxTable {
  constructor(private readonly database: MemoryDatabase) {}

  add({ at, ...message }: NewMessage): Promise<void> {
    const notBefore = Math.max(at?.getTime() ?? 0, this.database.now());
    return this.database.write(({ messages }) => void messages.push(rowOf(message, notBefore)));
  }

  lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
    maxBytes: number,
  ): Promise<LeasedMessage[]> {
    return this.database.write(({ messages }) => {
      const due = this.due(messages).filter((row) => lapsesOf(row) < LAPSES_OF_A_SUSPECT);
      const leased = [];
      for (const [topic, limit] of limits) {
        let bytes = 0;
        for (const row of due.filter(matching({ topic })).slice(0, limit)) {
          if (bytes < maxBytes) leased.push(this.take(row, owner, ttlMs));
          bytes += Buffer.byteLength(row.body);
        }
      }
      return leased;
    });
  }

  leaseSuspect(
    topics: readonly string[],
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage | undefined> {
    return this.database.write(({ messages }) => {
      const suspect = this.due(messages).find(
        (row) => topics.includes(row.topic) && lapsesOf(row) >= LAPSES_OF_A_SUSPECT,
      );
      return suspect && this.take(suspect, owner, ttlMs);
    });
  }

  renew(leases: readonly MessageLease[], ttlMs: number): Promise<void> {
    return this.database.write(({ messages }) => {
      for (const row of leases.map((lease) => this.heldBy(lease, messages))) {
        if (row) row.dueAt = this.database.now() + ttlMs;
      }
    });
  }

  settle(settlements: readonly Settlement[]): Promise<void> {
    return this.database.write((tables) => {
      for (const settlement of settlements) {
        const row = this.heldBy(settlement, tables.messages);
        if (row) this.end(row, settlement, tables);
      }
    });
  }

  count(filter: MessageFilter): Promise<OutboxCounts> {
    return this.database.read(({ messages, dead }) => {
      const rows = messages.filter(matching(filter)).filter((row) => !isWork(row));
      const times = rows.map(({ notBefore }) => notBefore);
      const pending = times.filter((time) => time <= this.database.now()).length;
      return {
        pending,
        scheduled: times.length - pending,
        dead: dead.filter(matching(filter)).length,
        pendingSince: pending > 0 ? new Date(Math.min(...times)) : undefined,
      };
    });
  }

  listDead({ oldestFirst, limit, offset, ...filter }: DeadQuery): Promise<DeadRow[]> {
    return this.database.read(({ dead }) => {
      const rows = dead.filter(matching(filter));
      return (oldestFirst ? rows.reverse() : rows).slice(offset, offset + limit);
    });
  }

  retry(id: string, tenantId?: string): Promise<boolean> {
    return this.database.write((tables) => {
      const row = removeDead(tables, id, tenantId);
      if (row) tables.messages.push(rowOf(row, this.database.now()));
      return row !== undefined;
    });
  }

  discard(id: string, tenantId?: string): Promise<boolean> {
    return this.database.write((tables) => removeDead(tables, id, tenantId) !== undefined);
  }

  hasten(groups: readonly string[]): Promise<void> {
    return this.database.write(({ messages }) => {
      const now = this.database.now();
      for (const name of groups) {
        const first = messages.find(({ group }) => group === name);
        if (first && first.dueAt > now) Object.assign(first, { owner: undefined, dueAt: now });
      }
    });
  }

  isFirstInLine(row: MessageRow, messages: readonly MessageRow[]): boolean {
    return row.group === undefined || messages.find(({ group }) => group === row.group) === row;
  }

  protected heldBy({ id, owner }: MessageLease, messages: MessageRow[]): MessageRow | undefined {
    return messages.find((row) => row.id === id && row.owner === owner);
  }

  private due(messages: readonly MessageRow[]): MessageRow[] {
    return messages
      .filter((row) => row.dueAt <= this.database.now() && this.isFirstInLine(row, messages))
      .sort((a, b) => a.dueAt - b.dueAt);
  }

  private take(row: MessageRow, owner: string, ttlMs: number): LeasedMessage {
    const dueAt = this.database.now() + ttlMs;
    Object.assign(row, { owner, dueAt, attempt: row.attempt + 1, lapses: lapsesOf(row) });
    return { ...messageOf(row), attempt: row.attempt };
  }

  private end(row: MessageRow, settlement: Settlement, tables: Tables): void {
    const now = this.database.now();
    row.owner = undefined;
    if (settlement.kind === 'released' || settlement.kind === 'postponed') row.attempt--;
    if (settlement.kind === 'released') {
      row.dueAt = settlement.delayMs === 0 ? row.notBefore : now + settlement.delayMs;
    } else if (settlement.kind === 'handled' || settlement.kind === 'dead') {
      tables.messages = tables.messages.filter((other) => other !== row);
      if (settlement.kind === 'handled') return;
      const death = { attempts: row.attempt, error: settlement.error, diedAt: new Date(now) };
      tables.dead.unshift({ ...messageOf(row), ...death });
    } else {
      const dueAt = settlement.kind === 'parked' ? Infinity : now + settlement.delayMs;
      Object.assign(row, { dueAt, error: settlement.error, lapses: 0 });
    }
  }
}

export function rowOf(message: Omit<NewMessage, 'at'>, notBefore: number): MessageRow {
  return { ...messageOf(message), notBefore, dueAt: notBefore, attempt: 0, lapses: 0 };
}

export function isWork({ topic }: MessageRow): boolean {
  return topic.startsWith(WORK_TOPIC_PREFIX);
}

function messageOf({ id, topic, group, tenantId, body }: NewMessage): Omit<NewMessage, 'at'> {
  return { id, topic, group, tenantId, body };
}

/** Of a message that is due: if it still has an owner, that one's lease has run out too. */
function lapsesOf({ lapses, owner }: MessageRow): number {
  return owner === undefined ? lapses : lapses + 1;
}

function matching(filter: MessageFilter & { id?: string }): (row: NewMessage) => boolean {
  const columns = ['id', 'topic', 'tenantId'] as const;
  return (row) => columns.every((column) => row[column] === (filter[column] ?? row[column]));
}

function removeDead(tables: Tables, id: string, tenantId?: string): DeadRow | undefined {
  const row = tables.dead.find(matching({ id, tenantId }));
  tables.dead = tables.dead.filter((other) => other !== row);
  return row;
}
