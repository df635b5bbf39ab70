import type { ScopedKey } from '../ports/model.js';
import type { WorkState } from '../ports/work-table.js';
import type { RefusalCode } from './refusal.js';
import type { Result } from './result.js';

/** What became of one use of a key. `userId` is empty for a scope's key, and for nobody's. */
interface RequestEvent extends ScopedKey {
  readonly scope?: string;
  /** An HTTP method, or `RUN`, `MUTATION`, `MESSAGE`, `EVENT` or `WORKFLOW`. */
  readonly method: string;
  readonly path: string;
}

/** Something that the module did. Later releases may add types, so ignore those you don't know. */
export type IdempotencyEvent =
  | (RequestEvent & { readonly type: 'ran'; readonly status: number })
  | (RequestEvent & { readonly type: 'replayed'; readonly status: number })
  | (RequestEvent & { readonly type: 'refused'; readonly code: RefusalCode })
  | (RequestEvent & { readonly type: 'claim_lost' })
  | (RequestEvent & { readonly type: 'save_failed'; readonly error: unknown })
  | (RequestEvent & {
      readonly type: 'workflow';
      /** As the operations routes know it. */
      readonly id: string;
      readonly state: WorkState | 'done' | 'undone';
    })
  | {
      readonly type: 'message';
      readonly id: string;
      readonly topic: string;
      readonly tenantId: string;
      readonly state: 'dead' | 'retried' | 'deleted';
    }
  | {
      readonly type: 'store_call';
      readonly operation: string;
      readonly durationMs: number;
      readonly failed: boolean;
    };

/** Where the module tells the outside what happened. */
export abstract class Reporter {
  /** Whether anybody listens, so that an event nobody reads need not be made. */
  abstract readonly observed: boolean;
  /** Kept by the engine. */
  abstract keysInFlight: number;
  abstract emit(event: IdempotencyEvent): void;
  /** Notes on the active span, if there is one, what came of an attempt. */
  abstract trace(result: Result): void;
  abstract log(message: string): void;
  abstract warn(message: string): void;
  abstract error(message: string): void;
}

/** An error's own words, for a log line. A name with several addresses fails with only a code. */
export function causeOf(error: unknown): string {
  const { message, code } = Object(error) as Partial<NodeJS.ErrnoException>;
  return message || code || String(error);
}
