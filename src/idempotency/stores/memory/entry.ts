import type { RequestDigest, ScopedKey, StoredAnswer } from '../../ports/model.js';
import type { ClaimRequest, KeyRecord, KeySummary } from '../../ports/idempotency-store.js';
import type { Expiring, Link } from './collections.js';

/** About what V8 spends on an entry's objects and its places in the indexes. */
const ENTRY_OVERHEAD_BYTES = 600;

/**
 * One key in the memory store. It has an owner while its request runs, and then an answer.
 * Its parts lie flat, since each full collection visits every object of every entry.
 */
export class Entry implements ScopedKey, Expiring {
  readonly tenantId: string;
  readonly userId: string;
  readonly key: string;
  owner: string | undefined;
  replayCount = 0;
  expiresAt: number;

  heapIndex = -1;
  tenantLink: Link<Entry> | undefined = undefined;
  finishedLink: Link<Entry> | undefined = undefined;

  private method = '';
  private path = '';
  private fingerprint = '';
  private status = 0;
  private payload: ArrayBuffer | undefined = undefined;

  constructor(
    id: ScopedKey,
    claim: ClaimRequest,
    readonly createdAt: number,
  ) {
    this.tenantId = detach(id.tenantId);
    this.userId = detach(id.userId);
    this.key = detach(id.key);
    this.owner = claim.owner;
    this.expiresAt = createdAt + claim.lockTtlMs;
    this.keepRequest(claim.request);
  }

  get request(): RequestDigest {
    return { method: this.method, path: this.path, fingerprint: this.fingerprint };
  }

  get answer(): StoredAnswer | undefined {
    return this.payload && { status: this.status, payload: Buffer.from(this.payload) };
  }

  get bytes(): number {
    return bytesWithoutAnswer(this, this.request) + (this.payload?.byteLength ?? 0);
  }

  isFor({ method, path, fingerprint }: RequestDigest): boolean {
    return this.fingerprint === fingerprint && this.path === path && this.method === method;
  }

  finish(request: RequestDigest, { status, payload }: StoredAnswer): void {
    if (!this.isFor(request)) this.keepRequest(request);
    this.status = status;
    // A copy: a small Buffer is a slice of a shared pool, all of which it would keep alive.
    this.payload = new Uint8Array(payload).buffer;
    this.owner = undefined;
  }

  toSummary(): KeySummary {
    const { tenantId, userId, key, method, path, replayCount, createdAt, expiresAt } = this;
    const summary = { tenantId, userId, key, method, path, replayCount, createdAt, expiresAt };
    return this.payload ? { ...summary, status: this.status } : summary;
  }

  toRecord(): KeyRecord {
    const { answer } = this;
    return answer ? { ...this.toSummary(), answer } : this.toSummary();
  }

  private keepRequest({ method, path, fingerprint }: RequestDigest): void {
    this.method = method;
    this.path = detach(path);
    this.fingerprint = detach(fingerprint);
  }
}

/** What a key counts against the byte budget before it has an answer. */
export function bytesWithoutAnswer(id: ScopedKey, request: RequestDigest): number {
  const idLength = id.tenantId.length + id.userId.length + id.key.length;
  const requestLength = request.method.length + request.path.length + request.fingerprint.length;
  return ENTRY_OVERHEAD_BYTES + 2 * (idLength + requestLength);
}

/** Copies a text. In V8 a slice, such as a URL's path, keeps alive all that it was cut from. */
function detach(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}
