import { Allow, IsBoolean } from 'class-validator';
import { checkedName, readKeyValue, type KeyReading } from '../core/key.js';
import type { Policy } from '../core/policy.js';
import type { Wait } from '../core/waiting-room.js';
import type { Caller } from '../ports/model.js';
import type { Duration } from './settings.js';
import { Is, IsDuration, MAX_DAYS, mustBe, optionProblems } from './validation.js';
import { parseDuration } from './values.js';

/** What names a piece of work for `IdempotencyService.run`, and how it is kept. */
export interface RunOptions {
  /** Such as `invoice.create`. Two operations that share a key each run. */
  operation: string;
  /**
   * A business id, such as an order's. Not a queue's job id: those start again at 1 when the
   * queue's Redis is wiped, and a new job would get an old one's result. An empty one throws.
   */
  key: string | number | undefined;
  /** A repeat must bring the same, compared as JSON by meaning. */
  input?: unknown;
  /** Whose key it is. By default that of the request or run around it, else nobody's in `default`. */
  caller?: Caller;
  /** Whose key it is in place of a user's, so that the work is done once whoever asks. The tenant stays. */
  scope?: string;
  /** How long the result is replayed, in place of `IDEMPOTENCY_DATA_TTL`. */
  ttl?: Duration;
  /** Seal the result, and never show it to admins. */
  secret?: boolean;
  /** How long a repeat waits for a first call that is still running, before it is refused. */
  wait?: Duration;
  /** Commit by `step`, with no transaction around the work. Needs a ledger. */
  steps?: boolean;
}

interface Run {
  readonly operation: string;
  readonly scope?: string;
  readonly reading: Exclude<KeyReading, { kind: 'none' }>;
  readonly policy: Pick<Policy, 'ttlMs' | 'secret' | 'steps'>;
  readonly wait?: Wait;
}

/** The first five are checked where they are read. */
class RunRules implements Record<keyof RunOptions, unknown> {
  @Allow() operation: unknown;
  @Allow() key: unknown;
  @Allow() input: unknown;
  @Allow() caller: unknown;
  @Allow() scope: unknown;
  @IsDuration(MAX_DAYS.retention, '24h') ttl: unknown;
  @IsBoolean(mustBe('true or false')) secret: unknown;
  @IsBoolean(mustBe('true or false')) steps: unknown;

  @Is(
    'a duration with its unit, such as 10s',
    (value) => typeof value === 'string' && parseDuration(value) !== undefined,
  )
  wait: unknown;
}

/** Throws for a mistake in the code that calls `run`. A bad key may be data, so it is refused. */
export function readRunOptions(options: RunOptions, work: unknown): Run {
  const problems = optionProblems('run()', options, RunRules);
  if (typeof work !== 'function') problems.push('run() takes its work as a function');
  if (problems.length > 0) throw new TypeError(problems.join('\n'));

  const { ttl, wait, secret = false, steps } = options;
  const operation = checkedName(options.operation, "run()'s operation");
  const scope =
    options.scope === undefined ? undefined : checkedName(options.scope, "run()'s scope");
  const reading = readKeyValue(options.key);
  if (reading.kind === 'none') {
    throw new TypeError(`run() of ${JSON.stringify(operation)} needs a key, and it is empty`);
  }
  const waitMs = wait && parseDuration(wait);
  const policy = { ttlMs: ttl === undefined ? undefined : parseDuration(ttl), secret, steps };
  return { operation, scope, reading, policy, wait: waitMs ? { ms: waitMs } : undefined };
}
