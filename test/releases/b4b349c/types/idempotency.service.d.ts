import { type Jsonified } from './core/json-value.js';
import { type RunOptions } from './settings/run-options.js';
/** What `run` gives the first caller and every repeat alike. */
export interface RunResult<T> {
  readonly value: Jsonified<T>;
  /** Whether an earlier call did the work. */
  readonly replayed: boolean;
}
type Work<T> = () => T | PromiseLike<T>;
/** Runs any code once for each key: a queue job, a cron task, a script, or a request's steps. */
export declare class IdempotencyService {
  private readonly engine;
  private readonly attempts;
  private readonly runner;
  private readonly units;
  private readonly settings;
  private readonly reporter;
  private readonly randomKeys;
  private warned;
  /**
   * Runs `work` unless this operation has used this key, and gives its result as JSON keeps it.
   * With a ledger its writes commit at most once; inside other keyed work they join that
   * transaction. Rejects with the work's own error, or with an `IdempotencyException`.
   *
   * @example
   * await this.once.run({ operation: 'invoice.create', key: job.id, input: job.data }, () => …);
   */
  run<T>(options: RunOptions, work: Work<T>): Promise<RunResult<T>>;
  /**
   * In work with `steps: true`, commits what `work` writes together with its value, which a retry
   * gets in place of a second run. Without a key it runs in a transaction, and nothing is recorded.
   */
  step<T>(name: string, work: Work<T>): Promise<Jsonified<T>>;
  /**
   * Calls another service, with no transaction open, and records the value as a step. After a crash
   * the call may be made again, always with the same `key`: pass that on as its idempotency key.
   */
  call<T>(name: string, work: (key: string) => T | PromiseLike<T>): Promise<Jsonified<T>>;
  /**
   * The key that `call` would pass on under this name: 64 hex digits that are the same for every
   * attempt at this caller's key, and for no other. In a request without a key they are random.
   */
  keyFor(name: string): string;
  private keyIn;
  private encoding;
  private record;
  private warnIfKeyed;
}
export {};
