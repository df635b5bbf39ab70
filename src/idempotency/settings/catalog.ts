import { DEFAULT_KEYSPACE } from '../stores/redis/record.js';
import { redisUrlProblem } from '../stores/redis/redis-url.js';
import { STORE_NAMES } from '../stores/store-choice.js';
import * as formats from './formats.js';
import { describeSetting, problemWithText, type Setting } from './setting.js';
import type { IdempotencySettings, SettingDescription } from './settings.js';

export const CATALOG = {
  store: {
    variable: 'IDEMPOTENCY_STORE',
    default: 'auto',
    description: 'Where keys are held: auto, redis, memory or database',
    format: formats.oneOf(STORE_NAMES),
  },
  redisUrl: {
    variable: 'REDIS_URL',
    default: 'redis://localhost:6379/0',
    description: 'The Redis that instances share keys through',
    format: formats.anyText,
    secret: true,
  },
  autoMethods: {
    variable: 'IDEMPOTENCY_AUTO_METHODS',
    default: 'POST',
    description: 'The methods that honour a key',
    format: formats.methods,
    live: true,
  },
  dataTtl: {
    variable: 'IDEMPOTENCY_DATA_TTL',
    default: '24h',
    description: 'How long a finished answer is replayed',
    format: formats.retention,
    live: true,
  },
  lockTtl: {
    variable: 'IDEMPOTENCY_LOCK_TTL',
    default: '30s',
    description: 'How long a claim lasts without renewal',
    format: formats.delay('30s'),
    live: true,
  },
  autoGenerate: {
    variable: 'IDEMPOTENCY_AUTO_GENERATE',
    default: 'false',
    description: 'Whether a key is derived for a write that sends none',
    format: formats.boolean,
    live: true,
  },
  keyspace: {
    variable: 'IDEMPOTENCY_KEYSPACE',
    default: DEFAULT_KEYSPACE,
    description: 'The prefix of every Redis key that the module writes',
    format: formats.keyspace,
  },
  lockMaxAge: {
    variable: 'IDEMPOTENCY_LOCK_MAX_AGE',
    default: '10m',
    description: 'When the renewal of a claim stops',
    format: formats.delay('10m'),
  },
  storeTimeout: {
    variable: 'IDEMPOTENCY_STORE_TIMEOUT',
    default: '2s',
    description: 'How long a store call may take before the request is refused',
    format: formats.delay('2s'),
  },
  maxComparedBody: {
    variable: 'IDEMPOTENCY_MAX_COMPARED_BODY',
    default: '',
    description: 'Request bodies over this many bytes are not compared; unset, all are',
    format: formats.byteLimit(65536),
  },
  maxStoredBody: {
    variable: 'IDEMPOTENCY_MAX_STORED_BODY',
    default: '8388608',
    description: 'The largest answer that is kept, in bytes',
    format: formats.bytes(8388608),
  },
  memoryMaxBytes: {
    variable: 'IDEMPOTENCY_MEMORY_MAX_BYTES',
    default: '268435456',
    description: "The memory store's budget, in bytes",
    format: formats.bytes(268435456),
  },
  secrets: {
    variable: 'IDEMPOTENCY_SECRETS',
    default: '',
    description: 'Secrets for digests and sealed answers; new records use the first',
    format: formats.secrets,
    secret: true,
  },
  encrypt: {
    variable: 'IDEMPOTENCY_ENCRYPT',
    default: 'false',
    description: 'Whether every stored answer is sealed',
    format: formats.boolean,
  },
} as const satisfies Record<keyof IdempotencySettings, Setting<unknown> & { variable: string }>;

export type SettingName = keyof typeof CATALOG;

export const SETTING_NAMES = Object.keys(CATALOG) as SettingName[];

/** Says what is wrong with a setting's text, if anything is. Empty text means the default. */
export function problemWith(name: SettingName, text: string): string | undefined {
  const setting = CATALOG[name];
  const value = text.trim();
  const cause = name === 'redisUrl' && value !== '' ? redisUrlProblem(value) : undefined;
  if (cause !== undefined) return `${setting.variable} is not valid: ${cause}`;
  return problemWithText(setting.variable, setting, value);
}

/** Every setting of the module, for a host that lists them or checks values ahead of it. */
export const IDEMPOTENCY_SETTINGS: readonly SettingDescription[] = SETTING_NAMES.map((option) => ({
  option,
  ...describeSetting(CATALOG[option].variable, CATALOG[option]),
  check: (text) => problemWith(option, text),
}));
