import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { afterEach, jest } from '@jest/globals';
import type { PgLedger } from '../../src/idempotency/pg/index.js';
import { chooseStore } from '../../src/idempotency/stores/choose-store.js';
import type { DatabaseStore } from '../../src/idempotency/stores/database/database-store.js';
import type { StoreSettings } from '../../src/idempotency/stores/store-choice.js';
import type { Certificate } from '../support/certificate.js';
import type { RedisServer } from '../support/redis-server.js';

/** What docs/module/stores.md says that an ACL user needs. */
export const ACL_RULES = /^ACL SETUSER onceward on >\S+ (.+)$/m.exec(
  readFileSync('docs/module/stores.md', 'utf8'),
)![1]!;

const SETTINGS = {
  store: 'auto',
  keyspace: 'idem',
  storeTimeoutMs: 20_000,
  memoryMaxBytes: 1e8,
} as const;

/** Runs the boot factory, and keeps what it logs. */
export async function choose(
  redisUrl: string,
  settings: Partial<StoreSettings> = {},
  warnings: string[] = [],
) {
  const logs: string[] = [];
  const choice = await chooseStore(
    { ...SETTINGS, redisUrl, ...settings },
    { log: (line) => logs.push(line), warn: (line) => warnings.push(line) },
  );
  return { choice, logs, warnings };
}

export async function openRedisStore(redisUrl: string, settings: Partial<StoreSettings> = {}) {
  const { choice } = await choose(redisUrl, settings);
  if (choice.kind === 'failed') throw new Error(choice.problem);
  if (choice.store.info.backend !== 'redis') throw new Error(choice.store.info.reason);
  return choice.store;
}

export async function openDatabaseStore(ledger: PgLedger) {
  const { choice } = await choose('', { store: 'database', ledger });
  if (choice.kind === 'failed') throw new Error(choice.problem);
  return choice.store as DatabaseStore;
}

export const SILENT: any = { observed: false, emit() {}, warn() {} };

/** Gives a way to have something undone after the test, the latest first. */
export function cleanUpAfterEach() {
  const steps: (() => unknown)[] = [];
  afterEach(async () => {
    for (const step of steps.splice(0).reverse()) await step();
  });
  return (step: () => unknown) => void steps.push(step);
}

/** Asks again while a health check runs out of time, as it does when a process is held up. */
export async function answeredInTime(check: () => Promise<any>) {
  const deadline = Date.now() + 20_000;
  for (;;) {
    const report = await check();
    if (report.cause !== 'no answer within 750 ms' || Date.now() > deadline) return report;
  }
}

/** Does what NODE_EXTRA_CA_CERTS does, which Node reads only as it starts. */
export function trust(certificate: Certificate) {
  const { createSecureContext } = tls;
  const ca = certificate.pem;
  return jest
    .spyOn(tls, 'createSecureContext')
    .mockImplementation((options) => createSecureContext({ ...options, ca }));
}

const AGE_LUA = `
local ms = tonumber(ARGV[1])
for _, name in ipairs(redis.call('KEYS', '*')) do
  local left, kind = redis.call('PTTL', name), redis.call('TYPE', name).ok
  if left == -1 then return redis.error_reply(name .. ' never expires') end
  if kind == 'string' then
    local created, expires = struct.unpack('>dd', redis.call('GETRANGE', name, 7, 22))
    redis.call('SETRANGE', name, 7, struct.pack('>dd', created - ms * 1000, expires - ms * 1000))
  elseif kind == 'stream' then
    local entries = redis.call('XRANGE', name, '-', '+')
    redis.call('DEL', name)
    for _, entry in ipairs(entries) do
      local at, rest = entry[1]:match('(%d+)(.*)')
      redis.call('XADD', name, string.format('%d', at - ms) .. rest, unpack(entry[2]))
    end
  elseif not name:find(':further$') then
    for _, member in ipairs(redis.call('ZRANGE', name, 0, -1)) do
      redis.call('ZINCRBY', name, -ms * 1000, member)
    end
  end
  redis.call('PEXPIRE', name, left - ms)
end`;

/** Lets time pass at once. Redis's clock can't be set, so every time that it holds moves back. */
export async function age(server: RedisServer, ms: number) {
  await server.command('EVAL', AGE_LUA, 0, ms);
}

/** Runs `task` for 0 to `count` - 1, many at a time. */
export async function times(count: number, task: (n: number) => Promise<unknown>) {
  for (let first = 0; first < count; first += 500) {
    const length = Math.min(500, count - first);
    await Promise.all(Array.from({ length }, (_, n) => task(first + n)));
  }
}
