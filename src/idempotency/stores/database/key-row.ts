import type { RequestDigest, ScopedKey, StoredAnswer } from '../../ports/model.js';
import type { KeyRecord } from '../../ports/idempotency-store.js';

export const ROW_VERSION = 1;

/** The host's type parsers apply to every pool, and may leave a number as text. */
type Numeric = number | string;

/** A key as the statements give it. A list leaves out the payload. */
export interface KeyRow extends RequestDigest {
  readonly version: Numeric;
  readonly idempotency_key: string;
  readonly user_id: string;
  readonly status: Numeric | null;
  readonly payload?: Buffer | null;
  readonly replay_count: Numeric;
  readonly created_ms: Numeric;
  readonly expires_ms: Numeric;
}

/** What PostgreSQL's text can't hold, and the noncharacter that marks an escape. */
const RESERVED = /[\0\uffff\p{Surrogate}]/gu;
const ESCAPED = /\uffff([0-9a-f]{4})/g;

/** Ordinary text stays as it is, and so matches its receipt. No two texts meet. */
export function toColumn(text: string): string {
  return text.replace(
    RESERVED,
    (character) => `\uffff${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function fromColumn(column: string): string {
  return column.replace(ESCAPED, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
}

export function idColumns({ tenantId, key, userId }: ScopedKey): string[] {
  return [tenantId, key, userId].map(toColumn);
}

export function requestColumns({ method, path, fingerprint }: RequestDigest): string[] {
  return [method, path, fingerprint].map(toColumn);
}

export function requestOf(row: KeyRow): RequestDigest {
  if (Number(row.version) !== ROW_VERSION) {
    throw new Error('a key in the database has an unknown version');
  }
  return {
    method: fromColumn(row.method),
    path: fromColumn(row.path),
    fingerprint: fromColumn(row.fingerprint),
  };
}

export function answerOf({ status, payload }: KeyRow): StoredAnswer | undefined {
  return status === null || !payload ? undefined : { status: Number(status), payload };
}

export function recordOf(tenantId: string, row: KeyRow): KeyRecord {
  const { method, path } = requestOf(row);
  const answer = answerOf(row);
  return {
    tenantId,
    userId: fromColumn(row.user_id),
    key: fromColumn(row.idempotency_key),
    method,
    path,
    ...(row.status !== null && { status: Number(row.status) }),
    replayCount: Number(row.replay_count),
    createdAt: Number(row.created_ms),
    expiresAt: Number(row.expires_ms),
    ...(answer && { answer }),
  };
}
