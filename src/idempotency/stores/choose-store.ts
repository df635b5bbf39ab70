import { openDatabase } from './database/open-database.js';
import { MemoryStore } from './memory/memory-store.js';
import { HostRedisStore } from './redis/host-store.js';
import { openHostClient, openRedisUrl } from './redis/open-redis.js';
import type { StoreChoice, StoreLogger, StoreSettings } from './store-choice.js';

/** Opens the store that the settings ask for, and says in one line which it is. */
export async function chooseStore(
  settings: StoreSettings,
  logger: StoreLogger,
): Promise<StoreChoice> {
  const choice = await open(settings, logger);
  if (choice.kind === 'failed') return choice;
  const { backend, reason, degraded } = choice.store.info;
  if (degraded) logger.warn(`Idempotency store: ${backend}, degraded (${reason})`);
  else logger.log(`Idempotency store: ${backend} (${reason})`);
  for (const warning of choice.warnings ?? []) logger.warn(warning);
  return choice;
}

async function open(settings: StoreSettings, logger: StoreLogger): Promise<StoreChoice> {
  const { store } = settings;
  switch (store) {
    case 'auto':
    case 'redis':
      return openRedisUrl(settings, logger);
    case 'memory':
      return { kind: 'chosen', store: new MemoryStore({ maxBytes: settings.memoryMaxBytes }) };
    case 'database':
      return openDatabase(settings, logger);
    default:
      // `redisStore` was called before the keyspace was known.
      return store instanceof HostRedisStore
        ? openHostClient(store.link.client, settings.keyspace)
        : { kind: 'chosen', store, isCustom: true };
  }
}
