import type { ModuleMetadata, NestInterceptor } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import type * as Onceward from '../../src/idempotency/index.js';
import { OrdersController } from './orders.controller.js';
import { withNodeIdempotency, withPowertools } from './peers.js';
import type { Form } from './protocol.js';

const noop: NestInterceptor = { intercept: (_context, next) => next.handle() };

/** The application in each form. It loads no library but its own. */
export async function metadataOf(
  form: Form,
  redisUrl: string,
  builtModule: string,
): Promise<ModuleMetadata> {
  const controllers = [OrdersController];
  switch (form) {
    case 'bare':
    case 'fastify-bare':
      return { controllers };
    case 'noop':
      return { controllers, providers: [{ provide: APP_INTERCEPTOR, useValue: noop }] };
    case 'peer':
      return { controllers, ...withNodeIdempotency(redisUrl) };
    case 'powertools':
      return { controllers, ...(await withPowertools(redisUrl)) };
    case 'baseline':
    case 'redis':
    case 'memory':
    case 'fastify': {
      const ours = (await import(builtModule)) as typeof Onceward;
      return { controllers, imports: [ours.IdempotencyModule.forRoot({ redisUrl })] };
    }
  }
}
