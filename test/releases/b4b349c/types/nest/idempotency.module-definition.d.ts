import type { IdempotencyOptions } from '../settings/idempotency.options.js';
export declare const ConfigurableModuleClass: import('@nestjs/common').ConfigurableModuleCls<
    IdempotencyOptions<import('../settings/idempotency.options.js').DefaultRequest>,
    'forRoot',
    'createIdempotencyOptions',
    {}
  >,
  GIVEN_OPTIONS: string | symbol;
