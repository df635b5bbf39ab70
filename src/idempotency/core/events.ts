import type { ScopedKey } from './model.js';
import type { RefusalCode } from './refusal.js';

/** What became of one request with a key. */
interface RequestEvent extends ScopedKey {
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
  | {
      readonly type: 'store_call';
      readonly operation: string;
      readonly durationMs: number;
      readonly failed: boolean;
    };
