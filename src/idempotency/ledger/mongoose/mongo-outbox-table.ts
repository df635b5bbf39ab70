import type { mongo } from 'mongoose';
import type { DeadQuery, DeadRow, LeasedMessage, MessageFilter } from '../../ports/outbox-table.js';
import type { MessageLease, NewMessage, OutboxCounts } from '../../ports/outbox-table.js';
import type { OutboxTable, Settlement } from '../../ports/outbox-table.js';
import { fromNow, type DeadDocument, type MongoRunner } from './collections.js';
import type { OutboxDocument, Query } from './collections.js';

type Filter = mongo.Filter<OutboxDocument>;

/** Of a message that is due: if it still has an owner, that one's lease has run out too. */
const LAPSES = { $add: ['$lapses', { $cond: [{ $eq: ['$owner', null] }, 0, 1] }] };
const LAPSES_OF_A_SUSPECT = 2;

/**
 * The outbox in MongoDB. A message is leased through `dueAt`. Whoever adds to a group and whoever
 * empties it both write the group's document, so one of two that race begins again, and sees the other.
 */
export class MongoOutboxTable implements OutboxTable {
  constructor(private readonly runner: MongoRunner) {}

  add(message: NewMessage): Promise<void> {
    return this.runner.addMessage(insertion(message), message.group !== undefined);
  }

  async lease(
    limits: ReadonlyMap<string, number>,
    owner: string,
    ttlMs: number,
    maxBytes: number,
  ): Promise<LeasedMessage[]> {
    const due = { dueAt: { $lte: new Date() }, $expr: { $lt: [LAPSES, LAPSES_OF_A_SUSPECT] } };
    const ofEachTopic = Array.from(limits, async ([topic, limit]) => {
      const found = limit > 0 ? await this.oldest({ topic, ...due }, limit, 'due') : [];
      let ahead = 0;
      return found.filter(({ bytes }) => (ahead += bytes) - bytes < maxBytes);
    });
    return this.take((await Promise.all(ofEachTopic)).flat(), due, owner, ttlMs);
  }

  async leaseSuspect(
    topics: readonly string[],
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage | undefined> {
    const due = { dueAt: { $lte: new Date() }, $expr: { $gte: [LAPSES, LAPSES_OF_A_SUSPECT] } };
    const found = await this.oldest(
      { topic: { $in: topics }, lapses: { $gt: 0 }, ...due },
      1,
      'lapsed',
    );
    return (await this.take(found, due, owner, ttlMs))[0];
  }

  renew(leases: readonly MessageLease[], ttlMs: number): Promise<void> {
    return this.runner.write(async ({ outbox }, options) => {
      await outbox.updateMany(stillLeased(leases), { $set: { dueAt: fromNow(ttlMs) } }, options);
    });
  }

  async settle(settlements: readonly Settlement[]): Promise<void> {
    const updates = settlements.flatMap(updateFor);
    const ended = settlements.filter(({ kind }) => kind === 'handled' || kind === 'dead');
    if (updates.length > 0) {
      await this.runner.write(async ({ outbox }, options) => {
        await outbox.bulkWrite(updates, options);
      });
    }
    if (ended.length > 0) await this.runner.writeAtomically(removal(ended));
  }

  count(filter: MessageFilter): Promise<OutboxCounts> {
    return this.runner.read(async ({ outbox, dead }, options) => {
      const pipeline = [
        { $match: { ...matching(filter), isWork: { $ne: true } } },
        {
          $group: {
            _id: { $lte: ['$notBefore', new Date()] },
            count: { $sum: 1 },
            since: { $min: '$notBefore' },
          },
        },
      ];
      const parts = await outbox
        .aggregate<{ _id: boolean; count: number; since: Date }>(pipeline, options)
        .toArray();
      const pending = parts.find(({ _id }) => _id);
      return {
        pending: pending?.count ?? 0,
        scheduled: parts.find(({ _id }) => !_id)?.count ?? 0,
        dead: await dead.countDocuments(matching(filter), options),
        pendingSince: pending?.since,
      };
    });
  }

  async listDead({ id, oldestFirst, limit, offset, ...filter }: DeadQuery): Promise<DeadRow[]> {
    const order = oldestFirst ? 1 : -1;
    const page = { sort: { diedAt: order, _id: order }, skip: offset, limit } as const;
    const found = await this.runner.read(({ dead }, options) =>
      dead.find(matching(filter, id), { ...options, ...page }).toArray(),
    );
    return found.map(({ _id, group, ...row }) => ({ id: _id, group, ...row }));
  }

  retry(id: string, tenantId?: string): Promise<boolean> {
    return this.runner.writeAtomically(async (db, options) => {
      const found = await db.dead.findOneAndDelete(matching({ tenantId }, id), options);
      if (found) await insertion(messageOf(found))(db, options);
      return found !== null;
    });
  }

  discard(id: string, tenantId?: string): Promise<boolean> {
    return this.runner.write(
      async ({ dead }, options) =>
        (await dead.deleteOne(matching({ tenantId }, id), options)).deletedCount === 1,
    );
  }

  hasten(groups: readonly string[]): Promise<void> {
    return this.runner.write(async ({ outbox }, options) => {
      const now = new Date();
      const waiting = { group: { $in: groups }, dueAt: { $gt: now } };
      await outbox.updateMany(waiting, { $set: { dueAt: now, owner: null } }, options);
    });
  }

  private oldest(filter: Filter, limit: number, hint: string): Promise<OutboxDocument[]> {
    const page = { sort: { dueAt: 1 }, limit, hint, projection: { bytes: 1 } } as const;
    return this.runner.read(({ outbox }, options) =>
      outbox.find(filter, { ...options, ...page }).toArray(),
    );
  }

  /** Leases those of the messages that are still due. Another relay may have taken some. */
  private async take(
    found: readonly OutboxDocument[],
    due: Filter,
    owner: string,
    ttlMs: number,
  ): Promise<LeasedMessage[]> {
    if (found.length === 0) return [];
    const _id = { $in: found.map((message) => message._id) };
    const lease = { owner: { $literal: owner }, dueAt: fromNow(ttlMs) };
    const update = [{ $set: { ...lease, lapses: LAPSES, attempts: { $add: ['$attempts', 1] } } }];
    const leased = await this.runner.write(async ({ outbox }, options) => {
      await outbox.updateMany({ _id, ...due }, update, options);
      return outbox.find({ _id, owner }, { ...options, sort: { notBefore: 1 } }).toArray();
    });
    return leased.map((message) => ({ ...messageOf(message), attempt: message.attempts }));
  }
}

export function newDocument({ id, topic, tenantId, body, at }: NewMessage): OutboxDocument {
  const notBefore = at && at.getTime() > Date.now() ? at : new Date();
  const state = { notBefore, dueAt: notBefore, owner: null, attempts: 0, lapses: 0 };
  return { _id: id, topic, tenantId, body, bytes: Buffer.byteLength(body), ...state };
}

function insertion(message: NewMessage): Query<void> {
  return async ({ outbox, groups }, options) => {
    const { group } = message;
    const document = newDocument(message);
    if (group !== undefined) {
      const upsert = { ...options, upsert: true, returnDocument: 'after' } as const;
      const line = await groups.findOneAndUpdate({ _id: group }, { $inc: { last: 1 } }, upsert);
      Object.assign(document, { group, position: line?.last }, line?.last !== 1 && { dueAt: null });
    }
    await outbox.insertOne(document, options);
  };
}

/** Removes the messages, sets the dead ones aside, and lets their groups go on. */
function removal(ended: readonly Settlement[]): Query<void> {
  return async ({ outbox, dead, groups, fences }, options) => {
    const now = new Date();
    for (const settlement of ended) {
      if (settlement.kind !== 'dead') continue;
      const found = await outbox.findOne(stillLeased([settlement]), options);
      if (!found) continue;
      const { id, ...message } = messageOf(found);
      const { attempts } = found;
      await dead.insertOne(
        { _id: id, ...message, attempts, error: settlement.error, diedAt: now },
        options,
      );
    }
    const projection = { group: 1, position: 1, isWork: 1 };
    const removed = await outbox.find(stillLeased(ended), { ...options, projection }).toArray();
    if (removed.length === 0) return;
    const _id = { $in: removed.map((message) => message._id) };
    await outbox.deleteMany({ _id }, options);
    if (removed.some(({ isWork }) => isWork)) await fences.deleteMany({ _id }, options);

    const heads = removed.flatMap(({ group, position = 0 }) =>
      group === undefined ? [] : { group, position },
    );
    if (heads.length === 0) return;
    const next = heads.map(({ group, position }) => ({ group, position: position + 1 }));
    await outbox.updateMany(
      { $or: next },
      [{ $set: { dueAt: { $max: ['$notBefore', now] } } }],
      options,
    );
    await groups.deleteMany(
      { $or: heads.map(({ group, position }) => ({ _id: group, last: position })) },
      options,
    );
  };
}

/** The update for a message that stays. */
function updateFor(settlement: Settlement): mongo.AnyBulkWriteOperation<OutboxDocument>[] {
  const uncounted = { attempts: { $subtract: ['$attempts', 1] } };
  const set = (changes: object): mongo.AnyBulkWriteOperation<OutboxDocument>[] => [
    {
      updateOne: {
        filter: stillLeased([settlement]),
        update: [{ $set: { owner: null, ...changes } }],
      },
    },
  ];
  switch (settlement.kind) {
    case 'handled':
    case 'dead':
      return [];
    case 'released':
      return set({
        ...uncounted,
        dueAt: settlement.delayMs === 0 ? '$notBefore' : fromNow(settlement.delayMs),
      });
    default:
      return set({
        ...(settlement.kind === 'postponed' && uncounted),
        dueAt: settlement.kind === 'parked' ? null : fromNow(settlement.delayMs),
        error: { $literal: settlement.error },
        lapses: 0,
      });
  }
}

/** A message that this relay has leased twice matches by either lease, which does no harm. */
function stillLeased(leases: readonly MessageLease[]): Filter {
  return {
    _id: { $in: leases.map(({ id }) => id) },
    owner: { $in: leases.map(({ owner }) => owner) },
  };
}

function matching({ topic, tenantId }: MessageFilter, _id?: string): object {
  return Object.fromEntries(
    Object.entries({ _id, topic, tenantId }).filter(([, value]) => value !== undefined),
  );
}

function messageOf({
  _id,
  topic,
  group,
  tenantId,
  body,
}: OutboxDocument | DeadDocument): Omit<NewMessage, 'at'> {
  return { id: _id, topic, group, tenantId, body };
}
