import { createRequire } from 'node:module';
import type { DynamicModule, ModuleMetadata, NestInterceptor, Type } from '@nestjs/common';
import { APP_INTERCEPTOR } from '@nestjs/core';
import type { Request } from 'express';
import { from, lastValueFrom } from 'rxjs';

interface NodeIdempotency {
  NodeIdempotencyModule: { forRootAsync(options: object): DynamicModule };
  NodeIdempotencyInterceptor: Type<NestInterceptor>;
}

interface Powertools {
  IdempotencyConfig: new (options: object) => object;
  makeIdempotent: <Work>(work: Work, options: object) => Work;
}

interface PowertoolsCache {
  CachePersistenceLayer: new (options: { client: unknown }) => object;
}

interface NodeRedis {
  createClient: (options: { url: string }) => { connect(): Promise<unknown> };
}

const requireInPeer = createRequire(new URL('../peer/package.json', import.meta.url));

export function withNodeIdempotency(url: string): ModuleMetadata {
  const requireHere = createRequire(import.meta.url);
  const entry = requireInPeer.resolve('@node-idempotency/nestjs');
  for (const name of ['@nestjs/common', '@nestjs/core', 'rxjs']) {
    if (createRequire(entry).resolve(name) !== requireHere.resolve(name)) {
      throw new Error(`The peer has its own copy of ${name}: delete bench/peer/node_modules`);
    }
  }
  const peer = requireInPeer(entry) as NodeIdempotency;
  const storage = { adapter: 'redis', options: { url } };
  return {
    imports: [peer.NodeIdempotencyModule.forRootAsync({ storage })],
    providers: [{ provide: APP_INTERCEPTOR, useExisting: peer.NodeIdempotencyInterceptor }],
  };
}

/** Powertools in its cheapest form: it compares no body, and keeps no status or headers. */
export async function withPowertools(url: string): Promise<ModuleMetadata> {
  const name = '@aws-lambda-powertools/idempotency';
  const { IdempotencyConfig, makeIdempotent } = requireInPeer(name) as Powertools;
  const { CachePersistenceLayer } = requireInPeer(`${name}/cache`) as PowertoolsCache;
  const client = await (requireInPeer('@redis/client') as NodeRedis)
    .createClient({ url })
    .connect();
  const once = makeIdempotent((_key: string, handle: () => Promise<unknown>) => handle(), {
    persistenceStore: new CachePersistenceLayer({ client }),
    // It takes a claim's TTL from Lambda's time limit.
    config: new IdempotencyConfig({ lambdaContext: { getRemainingTimeInMillis: () => 30_000 } }),
  });
  const interceptor: NestInterceptor = {
    intercept(context, next) {
      const key = context.switchToHttp().getRequest<Request>().header('idempotency-key');
      return key ? from(once(key, () => lastValueFrom(next.handle()))) : next.handle();
    },
  };
  return { providers: [{ provide: APP_INTERCEPTOR, useValue: interceptor }] };
}
