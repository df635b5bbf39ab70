import { sql, type CompiledQuery, type Expression, type Generated, type SqlBool } from 'kysely';
import type {
  DeadQuery,
  DeadRow,
  LeasedMessage,
  MessageLease,
  NewMessage,
  OutboxCounts,
  OutboxTable,
  Settlement,
} from '../../idempotency/index.js';
import type { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';

interface MessageColumns {
  id: string;
  topic: string;
  group_name: string | null;
  body: string;
}

type NewRow = MessageColumns & { not_before: number };

declare module '../platform/database/tables.js' {
  /** As they are on SQLite. */
  interface Tables {
    outbox: MessageColumns & {
      not_before: number;
      /** Null while it waits behind another of its group; a trigger then sets it. */
      due_at: number | null;
      owner: string | null;
      attempts: Generated<number>;
      error: string | null;
    };
    outbox_dead: MessageColumns & { attempts: number; died_at: number; error: string };
  }
}

const MESSAGE = ['id', 'topic', 'group_name', 'body', 'attempts'] as const;

/** The outbox on SQLite, whose one writer needs no row locks. */
export class SqliteOutboxTable implements OutboxTable {
  // A write makes this query for each of its subscribers.
  private readonly insertion: (values: NewRow) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.insertion = precompile(({ id, topic, group_name, body, not_before }: NewRow) => {
      const due_at = sql<number | null>`case
        when not exists (select 1 from outbox where group_name = ${group_name}) then ${not_before} end`;
      return database.query
        .insertInto('outbox')
        .values({ id, topic, group_name, body, not_before, due_at });
    });
  }

  async add({ id, topic, group, body, at }: NewMessage): Promise<void> {
    const not_before = Math.max(at?.getTime() ?? 0, Date.now());
    await this.database.execute(
      this.insertion({ id, topic, group_name: group ?? null, body, not_before }),
    );
  }

  async lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage[]> {
    const { query } = this.database;
    const messages: LeasedMessage[] = [];
    await this.database.transaction(async () => {
      for (const [topic, limit] of limits) {
        const due = query
          .selectFrom('outbox')
          .select('id')
          .where('topic', '=', topic)
          .where('due_at', '<=', Date.now())
          .orderBy('due_at');
        // Only a read, so that a poll which finds nothing doesn't take the writer.
        if (!(await due.limit(1).executeTakeFirst())) continue;
        const rows = await query
          .updateTable('outbox')
          .set({ owner, due_at: Date.now() + ttlMs, attempts: sql`attempts + 1` })
          .where('id', 'in', due.limit(limit))
          .returning(MESSAGE)
          .execute();
        for (const row of rows) messages.push({ ...messageOf(row), attempt: row.attempts });
      }
    });
    return messages;
  }

  renew(leases: readonly MessageLease[], ttlMs: number): Promise<void> {
    return this.database.transaction(async () => {
      for (const lease of leases) {
        const message = this.database.query.updateTable('outbox').where(stillLeased(lease));
        await message.set({ due_at: Date.now() + ttlMs }).execute();
      }
    });
  }

  settle(settlements: readonly Settlement[]): Promise<void> {
    return this.database.transaction(async () => {
      for (const settlement of settlements) await this.settleOne(settlement);
    });
  }

  async count(topic?: string): Promise<OutboxCounts> {
    const { query } = this.database;
    const counts = query
      .selectFrom('outbox')
      .where(ofTopic(topic))
      .select(({ fn }) => [
        fn.countAll<number>().filterWhere('not_before', '<=', Date.now()).as('pending'),
        fn.countAll<number>().as('total'),
        fn.min('not_before').as('since'),
        sql<number>`(select count(*) from outbox_dead where ${ofTopic(topic)})`.as('dead'),
      ]);
    const { pending, total, since, dead } = await this.database.scan(() =>
      counts.executeTakeFirstOrThrow(),
    );
    const pendingSince = pending > 0 ? new Date(since) : undefined;
    return { pending, scheduled: total - pending, dead, pendingSince };
  }

  async listDead({ topic, limit, offset }: DeadQuery): Promise<DeadRow[]> {
    const rows = await this.database.query
      .selectFrom('outbox_dead')
      .selectAll()
      .where(ofTopic(topic))
      .orderBy('died_at', 'desc')
      .orderBy('id', 'desc')
      .limit(limit)
      .offset(offset)
      .execute();
    return rows.map(({ attempts, error, died_at, ...row }) => ({
      ...messageOf(row),
      attempts,
      error,
      diedAt: new Date(died_at),
    }));
  }

  retry(id: string): Promise<boolean> {
    return this.database.transaction(async () => {
      const row = await this.takeDead(id);
      if (row) await this.add(messageOf(row));
      return row !== undefined;
    });
  }

  async discard(id: string): Promise<boolean> {
    return (await this.takeDead(id)) !== undefined;
  }

  private async settleOne(settlement: Settlement): Promise<void> {
    const { query } = this.database;
    if (settlement.kind === 'retry') {
      const { error, delayMs } = settlement;
      const message = query.updateTable('outbox').where(stillLeased(settlement));
      await message.set({ owner: null, error, due_at: Date.now() + delayMs }).execute();
      return;
    }
    const removal = query.deleteFrom('outbox').where(stillLeased(settlement));
    if (settlement.kind === 'handled') {
      await removal.execute();
      return;
    }
    const row = await removal.returning(MESSAGE).executeTakeFirst();
    if (!row) return;
    const dead = { ...row, error: settlement.error, died_at: Date.now() };
    await query.insertInto('outbox_dead').values(dead).execute();
  }

  private takeDead(id: string): Promise<MessageColumns | undefined> {
    const removal = this.database.query.deleteFrom('outbox_dead').where('id', '=', id);
    return removal.returning(MESSAGE).executeTakeFirst();
  }
}

function stillLeased({ id, owner }: MessageLease): Expression<SqlBool> {
  return sql`id = ${id} and owner = ${owner}`;
}

function ofTopic(topic: string | undefined): Expression<SqlBool> {
  return topic === undefined ? sql`true` : sql`topic = ${topic}`;
}

function messageOf({ id, topic, group_name, body }: MessageColumns): NewMessage {
  return { id, topic, group: group_name ?? undefined, body };
}
