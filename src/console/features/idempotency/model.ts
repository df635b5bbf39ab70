export type {
  IdempotencyKeyDto as KeyRow,
  IdempotencyStatsDto as Stats,
  IdempotencyStoreDto as Backend,
  StoredAnswerDto as KeyDetail,
} from '../../../idempotency/admin/answers.dto.js';

export const REFRESH_MS = 3000;

/** A key that is copied from its header may be in quotes, which the server takes off. */
export const unquoteKey = (text: string): string =>
  /^"((?:[^"\\]|\\["\\])+)"$/.exec(text)?.[1]?.replace(/\\(.)/g, '$1') ?? text;

export interface Minute {
  readonly minute: string;
  readonly first_runs: number;
  readonly replays: number;
  readonly refusals: number;
}

export interface Activity {
  readonly covers: 'all_instances';
  readonly minutes: readonly Minute[];
}

export interface Coverage {
  readonly methods: readonly string[];
  readonly data_ttl: string;
  readonly auto_generate: boolean;
  readonly risks: readonly { readonly key: string; readonly warning: string }[];
  readonly unlisted_keys: boolean;
}
