import type { IdempotencyOptions } from './idempotency.options.js';
export declare const ConfigurableModuleClass: import('@nestjs/common').ConfigurableModuleCls<
    IdempotencyOptions,
    'forRoot',
    'createIdempotencyOptions',
    {}
  >,
  GIVEN_OPTIONS: string | symbol;
/** The options once they are checked; empty for the bare import. */
export declare const IDEMPOTENCY_OPTIONS: unique symbol;
