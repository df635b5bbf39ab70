import { isUtf8 } from 'node:buffer';
import type { DecodedAnswer, HeaderLines } from '../core/answer-codec.js';
import { ownerOf, withoutStep } from '../core/owner.js';
import type { KeyRecord, KeySummary } from '../ports/idempotency-store.js';
import type { Receipt } from '../ledger/receipt-ledger.js';
import type {
  IdempotencyKeyDto,
  IdempotencyKeyPageDto,
  IdempotencyStatsDto,
  StoredAnswerDto,
} from './answers.dto.js';

export type KeyRow = IdempotencyKeyDto;
export type ShownAnswer = Omit<StoredAnswerDto, keyof IdempotencyKeyDto>;
export type Page<Row> = Omit<IdempotencyKeyPageDto, 'data'> & { data: Row[] };
export type Stats = IdempotencyStatsDto;

export function rowOf(summary: KeySummary): KeyRow {
  const { userId, scope } = ownerOf(summary);
  return {
    key: summary.key,
    user_id: userId,
    ...(scope && { scope }),
    method: summary.method,
    path: summary.path,
    completed: summary.status !== undefined,
    status_code: summary.status ?? null,
    replay_count: summary.replayCount,
    created_at: new Date(summary.createdAt).toISOString(),
    expires_at: new Date(summary.expiresAt).toISOString(),
  };
}

export interface ShownKey extends KeyRecord {
  readonly steps: Receipt[];
}

/**
 * The uses of one key, newest first, each with its steps. A receipt stands in for a key that
 * the store has lost, and a step for one that was released half done.
 */
export function mergeRecords(stored: KeyRecord[], receipts: Receipt[]): ShownKey[] {
  const records = new Map(stored.map((record) => [record.userId, record]));
  const steps = new Map<string, Receipt[]>();
  for (const receipt of receipts.toSorted((a, b) => Number(a.createdAt) - Number(b.createdAt))) {
    const { userId } = withoutStep(receipt);
    if (userId !== receipt.userId) steps.set(userId, [...(steps.get(userId) ?? []), receipt]);
    else if (!records.has(userId)) records.set(userId, finished(receipt));
  }
  for (const [userId, [first]] of steps) {
    if (first && !records.has(userId)) records.set(userId, { ...unfinished(first), userId });
  }
  return Array.from(records, ([userId, record]) => ({
    ...record,
    steps: steps.get(userId) ?? [],
  })).sort((a, b) => b.createdAt - a.createdAt);
}

function finished(receipt: Receipt): KeyRecord {
  const { status, payload } = receipt;
  return { ...unfinished(receipt), status, answer: { status, payload } };
}

function unfinished(receipt: Receipt): KeyRecord {
  const { tenantId, userId, key, method, path } = receipt;
  const times = { createdAt: receipt.createdAt.getTime(), expiresAt: receipt.expiresAt.getTime() };
  return { tenantId, userId, key, method, path, replayCount: 0, ...times };
}

const NOTHING: ShownAnswer = { headers: {}, body: null, body_encoding: 'utf8' };

/** An answer as an admin sees it; `decoded` is absent while the request runs. */
export function showAnswer(decoded: DecodedAnswer | undefined, mayRead: boolean): ShownAnswer {
  if (!decoded) return NOTHING;
  if (decoded.kind === 'unreadable') return { ...NOTHING, withheld: true };
  const withheld = decoded.secret || !mayRead;
  if (decoded.kind === 'not_kept')
    return { ...NOTHING, kept: false, ...(withheld && { withheld }) };

  const { headers, body } = decoded.content;
  if (withheld) {
    // Any other header may give the secret away, as a redirect's address or an ETag can.
    const harmless = headers.filter(([name]) => name === 'content-type');
    return { ...NOTHING, headers: group(harmless), withheld };
  }
  const encoding = isUtf8(body) && !body.includes(0) ? 'utf8' : 'base64';
  return { headers: group(headers), body: body.toString(encoding), body_encoding: encoding };
}

function group(lines: HeaderLines): ShownAnswer['headers'] {
  const headers = new Map<string, string | string[]>();
  for (const [name, value] of lines) {
    const earlier = headers.get(name);
    headers.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(headers);
}
