import { HttpException, HttpStatus } from '@nestjs/common';
import { ownerOf } from '../core/owner.js';
import type { KeySummary } from '../ports/idempotency-store.js';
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

export interface AdminQuery {
  readonly limit: number;
  readonly offset: number;
  readonly key?: string;
  readonly userId?: string;
}

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 500;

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

export function adminError(status: HttpStatus, error: string): HttpException {
  return Object.assign(new HttpException({ error }, status), { message: error });
}

/** Reads the URL itself, so that a host's pipes and query parser have no say in it. */
export function parseAdminQuery(query: string): AdminQuery {
  const parameters = new URLSearchParams(query);
  const text = (name: string): string | undefined => {
    const [value, another] = parameters.getAll(name);
    if (another !== undefined) throw adminError(HttpStatus.BAD_REQUEST, `${name} is given twice`);
    return value === '' ? undefined : value;
  };
  const whole = (name: string, least: number): number | undefined => {
    const value = text(name);
    if (value === undefined) return undefined;
    if (/^\d{1,15}$/.test(value) && Number(value) >= least) return Number(value);
    throw adminError(HttpStatus.BAD_REQUEST, `${name} must be a whole number, ${least} or more`);
  };
  return {
    limit: Math.min(whole('limit', 1) ?? DEFAULT_LIMIT, MAX_LIMIT),
    offset: whole('offset', 0) ?? 0,
    key: text('key'),
    userId: text('user_id'),
  };
}
