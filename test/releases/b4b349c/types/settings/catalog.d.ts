import * as formats from './formats.js';
import type { SettingDescription } from './settings.js';
export declare const CATALOG: {
  readonly store: {
    readonly variable: 'IDEMPOTENCY_STORE';
    readonly default: 'auto';
    readonly description: 'Where keys are held: auto, redis, memory or database';
    readonly format: formats.Format<'auto' | 'redis' | 'memory' | 'database'>;
  };
  readonly redisUrl: {
    readonly variable: 'REDIS_URL';
    readonly default: 'redis://localhost:6379/0';
    readonly description: 'The Redis that instances share keys through';
    readonly format: formats.Format<string>;
    readonly secret: true;
  };
  readonly autoMethods: {
    readonly variable: 'IDEMPOTENCY_AUTO_METHODS';
    readonly default: 'POST';
    readonly description: 'The methods that honour a key';
    readonly format: formats.Format<ReadonlySet<string>>;
    readonly live: true;
  };
  readonly dataTtl: {
    readonly variable: 'IDEMPOTENCY_DATA_TTL';
    readonly default: '24h';
    readonly description: 'How long a finished answer is replayed';
    readonly format: formats.Format<number>;
    readonly live: true;
  };
  readonly lockTtl: {
    readonly variable: 'IDEMPOTENCY_LOCK_TTL';
    readonly default: '30s';
    readonly description: 'How long a claim lasts without renewal';
    readonly format: formats.Format<number>;
    readonly live: true;
  };
  readonly autoGenerate: {
    readonly variable: 'IDEMPOTENCY_AUTO_GENERATE';
    readonly default: 'false';
    readonly description: 'Whether a key is derived for a write that sends none';
    readonly format: formats.Format<boolean>;
    readonly live: true;
  };
  readonly keyspace: {
    readonly variable: 'IDEMPOTENCY_KEYSPACE';
    readonly default: 'idem';
    readonly description: 'The prefix of every Redis key that the module writes';
    readonly format: formats.Format<string>;
  };
  readonly lockMaxAge: {
    readonly variable: 'IDEMPOTENCY_LOCK_MAX_AGE';
    readonly default: '10m';
    readonly description: 'When the renewal of a claim stops';
    readonly format: formats.Format<number>;
  };
  readonly storeTimeout: {
    readonly variable: 'IDEMPOTENCY_STORE_TIMEOUT';
    readonly default: '2s';
    readonly description: 'How long a store call may take before the request is refused';
    readonly format: formats.Format<number>;
  };
  readonly maxComparedBody: {
    readonly variable: 'IDEMPOTENCY_MAX_COMPARED_BODY';
    readonly default: '65536';
    readonly description: 'The largest request body that is compared, in bytes';
    readonly format: formats.Format<number>;
  };
  readonly maxStoredBody: {
    readonly variable: 'IDEMPOTENCY_MAX_STORED_BODY';
    readonly default: '8388608';
    readonly description: 'The largest answer that is kept, in bytes';
    readonly format: formats.Format<number>;
  };
  readonly memoryMaxBytes: {
    readonly variable: 'IDEMPOTENCY_MEMORY_MAX_BYTES';
    readonly default: '268435456';
    readonly description: "The memory store's budget, in bytes";
    readonly format: formats.Format<number>;
  };
  readonly secrets: {
    readonly variable: 'IDEMPOTENCY_SECRETS';
    readonly default: '';
    readonly description: 'Secrets for digests and sealed answers; new records use the first';
    readonly format: formats.Format<readonly string[]>;
    readonly secret: true;
  };
  readonly encrypt: {
    readonly variable: 'IDEMPOTENCY_ENCRYPT';
    readonly default: 'false';
    readonly description: 'Whether every stored answer is sealed';
    readonly format: formats.Format<boolean>;
  };
};
export type SettingName = keyof typeof CATALOG;
export declare const SETTING_NAMES: SettingName[];
/** Says what is wrong with a setting's text, if anything is. Empty text means the default. */
export declare function problemWith(name: SettingName, text: string): string | undefined;
/** Every setting of the module, for a host that lists them or checks values ahead of it. */
export declare const IDEMPOTENCY_SETTINGS: readonly SettingDescription[];
