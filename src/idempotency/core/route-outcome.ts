import type { Answer } from './answer-codec.js';

/** How a route ended, while its answer is still held back. `error` is what it threw, if it did. */
export type RouteOutcome =
  | { readonly kind: 'answered'; readonly answer: Answer; readonly error?: unknown }
  | {
      readonly kind: 'failed';
      readonly status: number;
      readonly error?: unknown;
      /** Set if only the answer failed: the status of a handler that did its work. */
      readonly succeededWith?: number;
    };

/** Runs the route. It never rejects. */
export type Route = () => Promise<RouteOutcome>;
