import { IdempotencyStore, type Claim, type ClaimRequest } from '../../ports/idempotency-store.js';
import type { Completion, KeyCounts, KeyPage, KeyRecord } from '../../ports/idempotency-store.js';
import type { ListQuery, StoreInfo } from '../../ports/idempotency-store.js';
import type { KeySelector, RequestDigest, ScopedKey, StoredAnswer } from '../../ports/model.js';
import { documentIdOf, fromNow, live, MAJORITY, scopedKeyOf, selected } from './collections.js';
import type { Collections, KeyDocument } from './collections.js';
import { isDuplicateKey } from './errors.js';
import type { PoolShare } from './pool-shares.js';

const NEWEST_FIRST = { sort: { createdAt: -1 } } as const;
const FINISHED = { status: { $exists: true } };

/**
 * Keeps keys in the ledger's MongoDB, where each change to a key is one write to one document. As
 * with Redis, a failover may lose the last of them, and the receipts then answer for those keys.
 */
export class MongoStore extends IdempotencyStore {
  readonly info: StoreInfo = {
    backend: 'database',
    shared: true,
    reason: "keys are kept in the ledger's MongoDB",
    degraded: false,
  };

  constructor(
    private readonly keys: Collections['keys'],
    private readonly share: PoolShare,
    private readonly timeoutMs: number,
  ) {
    super();
  }

  async claim(id: ScopedKey, { owner, request, lockTtlMs }: ClaimRequest): Promise<Claim> {
    const claim = { owner, request: textOf(request) };
    for (;;) {
      if (await this.putIfFree(id, { ...claim, expiresAt: fromNow(lockTtlMs) }))
        return { kind: 'won' };
      const first = await this.use((keys) => keys.findOne(live(selected(id))));
      if (!first) continue;
      const answer = answerOf(first);
      if (!answer) return { kind: 'running', request: requestOf(first) };
      if (first.request === claim.request) await this.countReplay(id);
      return { kind: 'finished', request: requestOf(first), answer };
    }
  }

  async renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    const update = { $set: { expiresAt: fromNow(lockTtlMs) } };
    return (await this.use((keys) => keys.updateOne(heldBy(id, owner), update))).matchedCount === 1;
  }

  async finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    const { owner, request, answer, ttlMs, evenIfFree = false } = completion;
    const { status, payload } = answer;
    const $set = { request: textOf(request), status, payload, expiresAt: fromNow(ttlMs) };
    const { matchedCount } = await this.use((keys) =>
      keys.updateOne(heldBy(id, owner), {
        $set,
        $unset: { owner: true },
      }),
    );
    return matchedCount === 1 || (evenIfFree && this.putIfFree(id, $set));
  }

  async release(id: ScopedKey, owner: string): Promise<boolean> {
    return (await this.use((keys) => keys.deleteOne(heldBy(id, owner)))).deletedCount === 1;
  }

  async peek(id: ScopedKey): Promise<RequestDigest | undefined> {
    const found = await this.use((keys) =>
      keys.findOne(live(selected(id)), { projection: { request: 1 } }),
    );
    return found ? requestOf(found) : undefined;
  }

  async countReplay(id: ScopedKey): Promise<void> {
    await this.use((keys) =>
      keys.updateOne(live({ ...selected(id), ...FINISHED }), { $inc: { replayCount: 1 } }),
    );
  }

  async list({ tenantId, userId, limit, offset }: ListQuery): Promise<KeyPage> {
    const filter = live({ ...ofTenant(tenantId), ...(userId && { user: JSON.stringify(userId) }) });
    const page = { ...NEWEST_FIRST, skip: offset, limit, projection: { payload: 0 } };
    const found = await this.use((keys) => keys.find(filter, page).toArray());
    return {
      keys: found.map(recordOf),
      total: await this.use((keys) => keys.countDocuments(filter)),
    };
  }

  async count(tenantId: string): Promise<KeyCounts> {
    const where = (filter: object): Promise<number> =>
      this.use((keys) => keys.countDocuments(live({ ...ofTenant(tenantId), ...filter })));
    return {
      completed: await where(FINISHED),
      inFlight: await where({ owner: { $exists: true } }),
    };
  }

  async find(selector: KeySelector): Promise<KeyRecord[]> {
    return (
      await this.use((keys) => keys.find(live(selected(selector)), NEWEST_FIRST).toArray())
    ).map(recordOf);
  }

  /** No receipt could make up for a deletion that a failover has lost. */
  async delete(selector: KeySelector): Promise<void> {
    await this.use((keys) => keys.deleteMany(selected(selector), { writeConcern: MAJORITY }));
  }

  async deleteTenant(tenantId: string): Promise<void> {
    await this.use((keys) => keys.deleteMany(ofTenant(tenantId), { writeConcern: MAJORITY }));
  }

  /** Changes nothing, but needs a primary and the right to write. */
  async ping(): Promise<void> {
    await this.use((keys) => keys.deleteOne({ _id: '' }));
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /** An operation whose caller has given up while it waited is not sent, so that a backlog ends. */
  private use<R>(operation: (keys: Collections['keys']) => Promise<R>): Promise<R> {
    const deadline = performance.now() + this.timeoutMs;
    return this.share.run(() => {
      if (performance.now() < deadline) return operation(this.keys);
      throw new Error(`No connection to MongoDB was free in ${this.timeoutMs} ms.`);
    });
  }

  /** A live key doesn't match, so the upsert runs into its `_id`. */
  private async putIfFree(
    id: ScopedKey,
    content: Pick<KeyDocument, 'request' | 'expiresAt'> & Partial<KeyDocument>,
  ): Promise<boolean> {
    const createdAt = new Date();
    const document = {
      ...ofTenant(id.tenantId),
      user: JSON.stringify(id.userId),
      replayCount: 0,
      createdAt,
      ...content,
    };
    try {
      await this.use((keys) =>
        keys.replaceOne({ _id: documentIdOf(id), expiresAt: { $lte: createdAt } }, document, {
          upsert: true,
        }),
      );
      return true;
    } catch (error) {
      if (isDuplicateKey(error)) return false;
      throw error;
    }
  }
}

function ofTenant(tenantId: string): { tenant: string } {
  return { tenant: JSON.stringify(tenantId) };
}

function heldBy(id: ScopedKey, owner: string): object {
  return live({ ...selected(id), owner });
}

function textOf({ method, path, fingerprint }: RequestDigest): string {
  return JSON.stringify({ method, path, fingerprint });
}

function requestOf({ request }: KeyDocument): RequestDigest {
  return JSON.parse(request) as RequestDigest;
}

function answerOf({ status, payload }: KeyDocument): StoredAnswer | undefined {
  return status === undefined || !payload ? undefined : { status, payload };
}

function recordOf(document: KeyDocument): KeyRecord {
  const { _id, status, replayCount, createdAt, expiresAt } = document;
  const { method, path } = requestOf(document);
  const answer = answerOf(document);
  return {
    ...scopedKeyOf(_id),
    method,
    path,
    ...(status !== undefined && { status }),
    replayCount,
    createdAt: createdAt.getTime(),
    expiresAt: expiresAt.getTime(),
    ...(answer && { answer }),
  };
}
