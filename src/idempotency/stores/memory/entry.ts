import type { RequestDigest, ScopedKey, StoredAnswer } from '../../core/model.js';
import type { ClaimRequest, KeyRecord, KeySummary } from '../idempotency-store.js';
import type { Link } from './chain.js';
import type { Expiring } from './expiry-heap.js';

/** About what V8 spends on an entry's objects and its places in the indexes. */
const ENTRY_OVERHEAD_BYTES = 800;

/** One key in the memory store. It has an owner while its request runs, and then an answer. */
export class Entry implements ScopedKey, Expiring {
  readonly tenantId: string;
  readonly userId: string;
  readonly key: string;
  request: RequestDigest;
  owner: string | undefined;
  answer: StoredAnswer | undefined = undefined;
  replayCount = 0;
  expiresAt: number;

  heapIndex = -1;
  tenantLink: Link<Entry> | undefined = undefined;
  finishedLink: Link<Entry> | undefined = undefined;

  constructor(
    id: ScopedKey,
    bid: ClaimRequest,
    readonly createdAt: number,
  ) {
    this.tenantId = detach(id.tenantId);
    this.userId = detach(id.userId);
    this.key = detach(id.key);
    this.request = detachRequest(bid.request);
    this.owner = bid.owner;
    this.expiresAt = createdAt + bid.lockTtlMs;
  }

  get bytes(): number {
    return bytesWithoutAnswer(this, this.request) + (this.answer?.payload.length ?? 0);
  }

  isFor({ method, path, fingerprint }: RequestDigest): boolean {
    const own = this.request;
    return own.fingerprint === fingerprint && own.path === path && own.method === method;
  }

  finish(request: RequestDigest, { status, payload }: StoredAnswer): void {
    if (!this.isFor(request)) this.request = detachRequest(request);
    // A small Buffer is a slice of a shared pool, all of which it would keep alive.
    const copy = Buffer.allocUnsafeSlow(payload.length);
    copy.set(payload);
    this.answer = { status, payload: copy };
    this.owner = undefined;
  }

  toSummary(): KeySummary {
    const { tenantId, userId, key, request, answer, replayCount, createdAt, expiresAt } = this;
    const { method, path } = request;
    const summary = { tenantId, userId, key, method, path, replayCount, createdAt, expiresAt };
    return answer ? { ...summary, status: answer.status } : summary;
  }

  toRecord(): KeyRecord {
    return this.answer ? { ...this.toSummary(), answer: this.answer } : this.toSummary();
  }
}

/** What a key counts against the byte budget before it has an answer. */
export function bytesWithoutAnswer(id: ScopedKey, request: RequestDigest): number {
  const idLength = id.tenantId.length + id.userId.length + id.key.length;
  const requestLength = request.method.length + request.path.length + request.fingerprint.length;
  return ENTRY_OVERHEAD_BYTES + 2 * (idLength + requestLength);
}

function detachRequest({ method, path, fingerprint }: RequestDigest): RequestDigest {
  return { method, path: detach(path), fingerprint: detach(fingerprint) };
}

/** Copies a text. In V8 a slice, such as a URL's path, keeps alive all that it was cut from. */
function detach(text: string): string {
  return ` ${text}`.slice(1);
}
