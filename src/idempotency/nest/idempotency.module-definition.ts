import { ConfigurableModuleBuilder } from '@nestjs/common';
import type { IdempotencyOptions } from '../settings/idempotency.options.js';

export const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN: GIVEN_OPTIONS } =
  new ConfigurableModuleBuilder<IdempotencyOptions<unknown>>({ moduleName: 'Idempotency' })
    .setClassMethodName('forRoot')
    .setFactoryMethodName('createIdempotencyOptions')
    .build();
