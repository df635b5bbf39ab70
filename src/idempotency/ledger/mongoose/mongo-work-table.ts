import type { MessageLease } from '../../ports/outbox-table.js';
import type { NewWork, WorkCount, WorkQuery, WorkRow } from '../../ports/work-table.js';
import type { WorkState, WorkTable } from '../../ports/work-table.js';
import { fromNow, type MongoRunner, type OutboxDocument, type Query } from './collections.js';
import { newDocument } from './mongo-outbox-table.js';

/**
 * Unfinished work, as documents of the outbox. Each has a second document as its fence, which every
 * step's commit and every change of hands writes. Its own won't do: a transaction can't write what
 * has changed since it began, and renewals change that one all through a slow step.
 */
export class MongoWorkTable implements WorkTable {
  constructor(private readonly runner: MongoRunner) {}

  add(work: NewWork, owner: string, ttlMs: number): Promise<void> {
    return this.runner.writeAtomically(async ({ outbox, fences }, options) => {
      const lease = { owner, attempts: 1, dueAt: fromNow(ttlMs) };
      await outbox.insertOne({ ...newDocument(work), isWork: true, ...lease }, options);
      await fences.insertOne({ _id: work.id, writes: 0 }, options);
    });
  }

  async take({ id, owner }: MessageLease, ttlMs: number): Promise<WorkRow | undefined> {
    await this.update({ _id: id, dueAt: { $ne: null } }, { owner, dueAt: fromNow(ttlMs) });
    return (await this.runner.read(rows([{ $match: { _id: id } }])))[0];
  }

  /** Setting the attempts that it has already is no write to MongoDB. */
  hold(id: string, owner?: string, attempts?: number): Promise<boolean> {
    return this.update(
      leasedTo(id, owner),
      attempts === undefined ? { isWork: true } : { attempts },
    );
  }

  remove(id: string, owner?: string): Promise<boolean> {
    return this.runner.writeAtomically(async ({ outbox, fences }, options) => {
      const { deletedCount } = await outbox.deleteOne(leasedTo(id, owner), options);
      if (deletedCount === 1) await fences.deleteOne({ _id: id }, options);
      return deletedCount === 1;
    });
  }

  restart(id: string): Promise<boolean> {
    return this.update({ _id: id }, { owner: null, attempts: 0, dueAt: new Date() });
  }

  list({ tenantId, id, state, limit, offset }: WorkQuery): Promise<WorkRow[]> {
    const filter = {
      tenantId,
      isWork: true,
      ...(id !== undefined && { _id: id }),
      ...(state && { $expr: { $eq: [stateNow(), { $literal: state }] } }),
    };
    const page = [{ $sort: { notBefore: 1, _id: 1 } }, { $skip: offset }, { $limit: limit }];
    return this.runner.read(rows([{ $match: filter }, ...page]));
  }

  count(tenantId: string): Promise<WorkCount[]> {
    const pipeline = [
      { $match: { tenantId, isWork: true } },
      { $group: { _id: stateNow(), count: { $sum: 1 }, since: { $min: '$notBefore' } } },
      { $project: { _id: 0, state: '$_id', count: 1, since: 1 } },
      { $sort: { state: 1 } },
    ];
    return this.runner.read(({ outbox }, options) =>
      outbox.aggregate<WorkCount>(pipeline, options).toArray(),
    );
  }

  /** Changes the work if it matches, and then writes its fence. */
  private update(
    filter: { _id: string; dueAt?: object },
    $set: Partial<OutboxDocument>,
  ): Promise<boolean> {
    return this.runner.writeAtomically(async ({ outbox, fences }, options) => {
      const { matchedCount } = await outbox.updateOne(
        { ...filter, isWork: true },
        { $set },
        options,
      );
      if (matchedCount === 1)
        await fences.updateOne({ _id: filter._id }, { $inc: { writes: 1 } }, options);
      return matchedCount === 1;
    });
  }
}

function leasedTo(_id: string, owner: string | undefined): { _id: string; owner?: string } {
  return owner === undefined ? { _id } : { _id, owner };
}

function stateNow(): object {
  const isLeased = { $and: [{ $ne: ['$owner', null] }, { $gt: ['$dueAt', new Date()] }] };
  return {
    $cond: [{ $eq: ['$dueAt', null] }, 'failed', { $cond: [isLeased, 'running', 'waiting'] }],
  };
}

function rows(pipeline: object[]): Query<WorkRow[]> {
  return async ({ outbox }, options) => {
    const withState = [...pipeline, { $set: { state: stateNow() } }];
    const found = await outbox
      .aggregate<OutboxDocument & { state: WorkState }>(withState, options)
      .toArray();
    return found.map(
      ({ _id, topic, tenantId, body, state, attempts, error, dueAt, notBefore }) => ({
        ...{ id: _id, topic, tenantId, body, state, attempts, error },
        dueAt: dueAt ?? undefined,
        createdAt: notBefore,
      }),
    );
  };
}
