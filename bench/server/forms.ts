import { createRequire } from 'node:module';
import type { DynamicModule, ModuleMetadata, NestInterceptor, Type } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import type * as Onceward from '../../src/idempotency/index.js';
import { OrdersController } from './orders.controller.js';
import type { Form } from './protocol.js';
import { runController } from './run.controller.js';
import { STORE, StoreController } from './store.controller.js';

interface Peer {
  NodeIdempotencyModule: { forRootAsync(options: object): DynamicModule };
  NodeIdempotencyInterceptor: Type<NestInterceptor>;
}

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
      return { controllers, ...withPeer(redisUrl) };
    case 'released':
    case 'redis':
    case 'memory':
    case 'run':
    case 'fastify': {
      const ours = (await import(builtModule)) as typeof Onceward;
      return {
        imports: [ours.IdempotencyModule.forRoot({ redisUrl })],
        controllers: [form === 'run' ? runController(ours) : OrdersController, StoreController],
        providers: [{ provide: STORE, useExisting: ours.IdempotencyStore }],
      };
    }
  }
}

function withPeer(url: string): ModuleMetadata {
  const requireHere = createRequire(import.meta.url);
  const requireInPeer = createRequire(new URL('../peer/package.json', import.meta.url));
  const entry = requireInPeer.resolve('@node-idempotency/nestjs');
  for (const name of ['@nestjs/common', '@nestjs/core', 'rxjs']) {
    if (createRequire(entry).resolve(name) !== requireHere.resolve(name)) {
      throw new Error(`The peer has its own copy of ${name}: delete bench/peer/node_modules`);
    }
  }
  const peer = requireInPeer(entry) as Peer;
  const storage = { adapter: 'redis', options: { url } };
  return {
    imports: [peer.NodeIdempotencyModule.forRootAsync({ storage })],
    providers: [{ provide: APP_INTERCEPTOR, useExisting: peer.NodeIdempotencyInterceptor }],
  };
}
