import type {
  KeySelector,
  RequestDigest,
  ScopedKey,
  StoredAnswer,
} from '../../src/idempotency/ports/model.js';
import type {
  ClaimRequest,
  Completion,
  ListQuery,
} from '../../src/idempotency/ports/idempotency-store.js';

interface Row {
  id: ScopedKey;
  request: RequestDigest;
  owner?: string;
  answer?: StoredAnswer;
  replayCount: number;
  createdAt: number;
  expiresAt: number;
}

/** What a store must do, said as plainly as possible: one array, newest first. */
export class ModelStore {
  now = 0;
  private rows: Row[] = [];

  pass(ms: number) {
    this.now += ms;
    this.rows = this.rows.filter(({ expiresAt }) => expiresAt > this.now);
  }

  claim(id: ScopedKey, { owner, request, lockTtlMs }: ClaimRequest) {
    const [row] = this.select(id);
    if (!row) {
      const times = { createdAt: this.now, expiresAt: this.now + lockTtlMs };
      this.rows.unshift({ id, request, owner, replayCount: 0, ...times });
      return { kind: 'won' };
    }
    if (!row.answer) return { kind: 'running', request: row.request };
    if (JSON.stringify(row.request) === JSON.stringify(request)) row.replayCount++;
    return { kind: 'finished', request: row.request, answer: row.answer };
  }

  renew(id: ScopedKey, owner: string, lockTtlMs: number) {
    return this.change(id, owner, { expiresAt: this.now + lockTtlMs });
  }

  finish(id: ScopedKey, { owner, request, answer, ttlMs, evenIfFree }: Completion) {
    if (evenIfFree && !this.peek(id)) this.claim(id, { owner, request, lockTtlMs: ttlMs });
    const expiresAt = this.now + ttlMs;
    return this.change(id, owner, { owner: undefined, request, answer, expiresAt });
  }

  release(id: ScopedKey, owner: string) {
    const isOwner = this.change(id, owner, {});
    if (isOwner) this.delete(id);
    return isOwner;
  }

  peek(id: ScopedKey) {
    return this.select(id)[0]?.request;
  }

  countReplay(id: ScopedKey) {
    for (const row of this.select(id)) if (row.answer) row.replayCount++;
  }

  list({ tenantId, userId, limit, offset }: ListQuery) {
    const rows = this.select({ tenantId, userId });
    return { keys: rows.slice(offset, offset + limit).map(summarize), total: rows.length };
  }

  count(tenantId: string) {
    const rows = this.select({ tenantId });
    const completed = rows.filter(({ answer }) => answer).length;
    return { completed, inFlight: rows.length - completed };
  }

  find(selector: KeySelector) {
    return this.select(selector).map((row) => ({ ...summarize(row), answer: row.answer }));
  }

  delete(selector: Partial<ScopedKey>) {
    const doomed = this.select(selector);
    this.rows = this.rows.filter((row) => !doomed.includes(row));
  }

  deleteTenant(tenantId: string) {
    this.delete({ tenantId });
  }

  private select({ tenantId, userId, key }: Partial<ScopedKey>) {
    return this.rows.filter(
      ({ id }) =>
        id.tenantId === tenantId &&
        id.userId === (userId ?? id.userId) &&
        id.key === (key ?? id.key),
    );
  }

  private change(id: ScopedKey, owner: string, changes: Partial<Row>) {
    const [row] = this.select(id);
    if (row?.owner !== owner) return false;
    Object.assign(row, changes);
    return true;
  }
}

function summarize({ id, request, answer, replayCount, createdAt, expiresAt }: Row) {
  const { method, path } = request;
  return { ...id, method, path, status: answer?.status, replayCount, createdAt, expiresAt };
}
