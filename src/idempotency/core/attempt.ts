import type { Receipt } from '../ledger/receipt-ledger.js';
import type { RequestDigest, ScopedKey, StoredAnswer } from '../ports/model.js';
import { ownerOf } from './owner.js';
import type { Parameters } from './parameters.js';
import type { Wait } from './waiting-room.js';

/** A key, and where it was used. */
export interface KeyUse {
  readonly id: ScopedKey;
  readonly request: Pick<RequestDigest, 'method' | 'path'>;
}

/** One arrival of keyed work at any entry point, and the settings that held when it came. */
export interface Attempt extends KeyUse {
  readonly request: RequestDigest;
  readonly parameters: Parameters;
  readonly lockTtlMs: number;
  readonly dataTtlMs: number;
  /** Whether its answer must be sealed and hidden from admins. */
  readonly secret: boolean;
  /** Whether it commits step by step, and not in one transaction. */
  readonly steps?: boolean;
  readonly wait?: Wait;
  /** Set where the key is a random one of the module's own, which no repeat can bring. */
  readonly hasNoRepeats?: boolean;
  readonly workflow?: WorkflowRun;
}

/** What sets an attempt at a workflow apart from other work in steps. */
export interface WorkflowRun {
  readonly name: string;
  /** As JSON. */
  readonly arguments: string;
  /** Both go into the keys of its calls. The keyspace is the one under which the work began. */
  readonly canonicalArguments: string;
  keyspace: string;
  /** The wait after that many attempts have failed, or undefined if they were the last. */
  retryDelayMs(attempts: number, error: unknown): number | undefined;
}

export function receiptOf(
  { id, request }: Pick<Attempt, 'id' | 'request'>,
  answer: StoredAnswer,
  expiresAt: Date,
  createdAt = new Date(),
): Receipt {
  const { tenantId, userId, key } = id;
  const { method, path, fingerprint } = request;
  const { status, payload } = answer;
  return {
    tenantId,
    userId,
    key,
    method,
    path,
    fingerprint,
    status,
    payload,
    createdAt,
    expiresAt,
  };
}

/** When the receipt of an attempt that ends now expires. */
export function expiryOf({ dataTtlMs }: Attempt): Date {
  return new Date(Date.now() + dataTtlMs);
}

/** The members that every event about a key has. */
export function eventOf({ id, request }: KeyUse): ScopedKey & { method: string; path: string } {
  return { key: id.key, method: request.method, path: request.path, ...ownerOf(id) };
}

/** Names an attempt in a log line. The path is the client's text, so it is quoted. */
export function nameOf({ request }: Pick<KeyUse, 'request'>): string {
  return `${request.method} ${JSON.stringify(request.path)}`;
}
