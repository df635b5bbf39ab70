import { randomUUID } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { All, Controller, HttpCode, Module, Req, Res, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import {
  IdempotencyEvents,
  IdempotencyModule,
  type IdempotencyEvent,
  type IdempotencyOptions,
} from '../../src/idempotency/index.js';
import { MemoryStore } from '../../src/idempotency/stores/memory/memory-store.js';
import { RedisServer } from '../support/redis-server.js';
import { send, type Call } from './client.js';

export interface HostSetup extends ModuleMetadata {
  options?: IdempotencyOptions;
  /** In place of `forRoot(options)`. */
  module?: any;
  rawBody?: boolean;
  configure?: (app: NestExpressApplication) => void;
}

type Handler = (request: any, response: any) => unknown;

/** A small Nest application with the module. Its callers name themselves in headers. */
export class Host {
  private static readonly running = new Set<Host>();
  app!: NestExpressApplication;
  readonly logs: string[] = [];
  readonly events: IdempotencyEvent[] = [];
  /** How often a handler has started. */
  runs = 0;
  /** What `/run/*` returns, and what `/raw/*` does with its `@Res()`. */
  handler: Handler = () => ({ id: randomUUID() });

  static async start(setup: HostSetup) {
    const host = new Host();
    await host.boot(setup);
    return host;
  }

  static async stopAll() {
    await Promise.all([...Host.running].map((host) => host.stop()));
  }

  get port() {
    return (this.app.getHttpServer().address() as AddressInfo).port;
  }

  send(call: Call = {}) {
    return send(this.port, call);
  }

  admin(path: string, call: Call = {}) {
    const defaults = { method: 'GET', roles: 'admin', key: undefined, body: undefined };
    return this.send({ path: `/api/admin/idempotency${path}`, ...defaults, ...call });
  }

  async stop() {
    if (!Host.running.delete(this)) return;
    await this.app.close();
  }

  private async boot({ options, module, rawBody = true, configure, ...metadata }: HostSetup) {
    const run: Handler = (request, response) => {
      this.runs++;
      return this.handler(request, response);
    };

    @Controller()
    class AnyController {
      @All('run{/*rest}')
      @HttpCode(201)
      returning(@Req() request: any, @Res({ passthrough: true }) response: any) {
        return run(request, response);
      }

      @All('raw{/*rest}')
      writing(@Req() request: any, @Res() response: any) {
        return run(request, response);
      }
    }

    @Module({
      ...metadata,
      imports: [module ?? IdempotencyModule.forRoot(options ?? {}), ...(metadata.imports ?? [])],
      controllers: [AnyController, ...(metadata.controllers ?? [])],
    })
    class HostModule {}

    const log = (message: unknown) => void this.logs.push(String(message));
    this.app = await NestFactory.create<NestExpressApplication>(HostModule, {
      rawBody,
      abortOnError: false,
      forceCloseConnections: true,
      logger: { log, warn: log, error: log },
    });
    Host.running.add(this);
    this.app.useBodyParser('json', { limit: '5mb' });
    this.app.use(signIn);
    configure?.(this.app);
    this.app.get(IdempotencyEvents).subscribe((event) => {
      if (event.type !== 'store_call') this.events.push(event);
    });
    await this.app.listen(0, '127.0.0.1');
  }
}

/** As a call's `tenant`, signs in a user who has none. */
export const NO_TENANT = 'none';

function signIn(request: any, _: unknown, next: () => void) {
  const { 'x-user': id, 'x-tenant': tenant = 'default', 'x-roles': roles } = request.headers;
  const tenantId = tenant === NO_TENANT ? undefined : tenant;
  if (id) request.user = { id, tenantId, roles: roles?.split(',') };
  next();
}

export const STORES = ['memory', 'redis'] as const;

/** Hosts on one kind of store, stopped after each test. Those of one test share their keys. */
export function hostsOn(kind: (typeof STORES)[number]) {
  let shared: IdempotencyOptions | undefined;
  const hosts = {
    redis: undefined as unknown as RedisServer,
    start(setup: HostSetup = {}) {
      shared ??=
        kind === 'redis'
          ? { redisUrl: hosts.redis.url, keyspace: randomUUID() }
          : { store: new MemoryStore() };
      return Host.start({ ...setup, options: { ...shared, ...setup.options } });
    },
  };
  if (kind === 'redis') {
    beforeAll(async () => void (hosts.redis = await RedisServer.start()));
    afterAll(() => hosts.redis.stop());
  }
  afterEach(async () => {
    shared = undefined;
    await Host.stopAll();
  });
  return hosts;
}
