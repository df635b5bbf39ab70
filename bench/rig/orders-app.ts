import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { ApiClient, ok } from '../../test/support/api-client.js';
import type { RedisServer } from '../../test/support/redis-server.js';
import type { Pool } from '../load/pool.js';
import { PEERS, TOKEN, type Form } from '../server/protocol.js';
import { forkServer } from './fork-server.js';
import { BASELINE_COPY, fromRoot } from './paths.js';
import type { ProbeClient } from './probe-client.js';
import { startRedis } from './redis.js';
import type { Scope } from './scope.js';

export const ADMIN_PATH = '/api/admin/idempotency';

/** The redirect hook refuses this address without sending a packet, so the module takes memory. */
const NO_REDIS = 'redis://localhost:6379/0';

export const FORM_LABELS: Record<Form, string> = {
  bare: 'Bare',
  noop: 'No-op interceptor',
  peer: '@node-idempotency/nestjs',
  powertools: 'AWS Powertools',
  baseline: 'Baseline, Redis',
  redis: 'Onceward, Redis',
  memory: 'Onceward, memory',
  'fastify-bare': 'Fastify, bare',
  fastify: 'Fastify, Onceward, Redis',
};

/** The small application, running in one of its forms. */
export interface OrdersApp {
  readonly form: Form;
  readonly url: string;
  readonly client: ApiClient;
  readonly pool: Pool;
  readonly probe: ProbeClient;
  readonly redis?: RedisServer;
}

/** Whether the form has the module in it, from this build or from the baseline. */
export function isOurs(form: Form): boolean {
  return ['baseline', 'redis', 'memory', 'fastify'].includes(form);
}

export function usesRedis(form: Form): boolean {
  return PEERS.includes(form) || (isOurs(form) && form !== 'memory');
}

/** A form that needs a Redis gets one of its own, unless it is given an address. */
export async function startOrdersApp(
  scope: Scope,
  form: Form,
  redisUrl?: string,
): Promise<OrdersApp> {
  const redis = usesRedis(form) && !redisUrl ? await startRedis(scope) : undefined;
  const builtModule = fromRoot(
    `${form === 'baseline' ? BASELINE_COPY : 'dist'}/idempotency/index.js`,
  );
  const args = [form, redisUrl ?? redis?.url ?? NO_REDIS, pathToFileURL(builtModule).href];
  const { url, probe, pool } = await forkServer(scope, 'bench/dist/main.js', args);
  const client = new ApiClient({ adminUrl: url, apiUrl: url }, { authorization: TOKEN });
  if (isOurs(form)) await expectStore(client, usesRedis(form) ? 'redis' : 'memory');
  return { form, url, client, probe, redis, pool };
}

export async function storeStats(admin: ApiClient): Promise<{ total: number; backend: string }> {
  const stats = (await ok(admin.get(`${ADMIN_PATH}/stats`))) as {
    total: number;
    backend: { backend: string };
  };
  return { total: stats.total, backend: stats.backend.backend };
}

/** Without its Redis the module would go on in memory, and the wrong thing be measured. */
export async function expectStore(admin: ApiClient, wanted: string): Promise<void> {
  const { backend } = await storeStats(admin);
  assert(backend === wanted, `The module chose the store "${backend}", not "${wanted}"`);
}
