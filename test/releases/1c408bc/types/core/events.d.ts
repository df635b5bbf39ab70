import type { ScopedKey } from './model.js';
import type { RefusalCode } from './refusal.js';
/** What became of one request with a key. */
interface RequestEvent extends ScopedKey {
  readonly method: string;
  readonly path: string;
}
/** Something that the module did. Later releases may add types, so ignore those you don't know. */
export type IdempotencyEvent =
  | (RequestEvent & {
      readonly type: 'ran';
      readonly status: number;
    })
  | (RequestEvent & {
      readonly type: 'replayed';
      readonly status: number;
    })
  | (RequestEvent & {
      readonly type: 'refused';
      readonly code: RefusalCode;
    })
  | (RequestEvent & {
      readonly type: 'claim_lost';
    })
  | (RequestEvent & {
      readonly type: 'save_failed';
      readonly error: unknown;
    })
  | {
      readonly type: 'store_call';
      readonly operation: string;
      readonly durationMs: number;
      readonly failed: boolean;
    };
/** Where the core tells the outside what happened. */
export interface Reporter {
  /** Whether anybody listens, so that an event nobody reads need not be made. */
  readonly observed: boolean;
  emit(event: IdempotencyEvent): void;
  warn(message: string): void;
}
/** An error's own words, for a log line. A name with several addresses fails with only a code. */
export declare function causeOf(error: unknown): string;
export {};
