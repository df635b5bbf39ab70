import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { StoreName } from '../stores/store-choice.js';

/** A length of time with its unit: `500ms`, `30s`, `1.5h`, `1h30m`, `7d`. */
export type Duration = string;

/** The settings that may change while the application runs. Each also takes its variable's text. */
export interface LiveSettings {
  /** `IDEMPOTENCY_AUTO_METHODS`: the methods that honour a key, or `[]` for none. Default `POST`. */
  autoMethods?: string | readonly string[];
  /** `IDEMPOTENCY_DATA_TTL`: how long a finished answer is replayed. Default `24h`. */
  dataTtl?: Duration;
  /** `IDEMPOTENCY_LOCK_TTL`: how long a claim lasts without renewal. Default `30s`. */
  lockTtl?: Duration;
  /** `IDEMPOTENCY_AUTO_GENERATE`: derive a key when none is sent. Default `false`. */
  autoGenerate?: boolean | string;
}

/** Every setting. One given here wins over its environment variable. */
export interface IdempotencySettings extends LiveSettings {
  /**
   * `IDEMPOTENCY_STORE`: where keys are held. Default `auto`. It may also be `redisStore(client)`,
   * or a store of the host's own.
   */
  store?: StoreName | IdempotencyStore;
  /** `REDIS_URL`: the shared store. Default `redis://localhost:6379/0`. */
  redisUrl?: string;
  /** `IDEMPOTENCY_KEYSPACE`: the prefix of every Redis key. Default `idem`. */
  keyspace?: string;
  /** `IDEMPOTENCY_LOCK_MAX_AGE`: when the renewal of a claim stops. Default `10m`. */
  lockMaxAge?: Duration;
  /** `IDEMPOTENCY_STORE_TIMEOUT`: how long a store call may take. Default `2s`. */
  storeTimeout?: Duration;
  /** `IDEMPOTENCY_MAX_COMPARED_BODY`: bodies over this many bytes are not compared. Default: all are. */
  maxComparedBody?: number | string;
  /** `IDEMPOTENCY_MAX_STORED_BODY`: the largest answer kept, in bytes. Default 8388608. */
  maxStoredBody?: number | string;
  /** `IDEMPOTENCY_MEMORY_MAX_BYTES`: the memory store's byte budget. Default 268435456. */
  memoryMaxBytes?: number | string;
  /** `IDEMPOTENCY_SECRETS`: 32 characters or more each. New records use the first. */
  secrets?: string | readonly string[];
  /** `IDEMPOTENCY_ENCRYPT`: seal every stored answer. Needs a secret. Default `false`. */
  encrypt?: boolean | string;
}

/** What a host needs to list a setting, or to check a value before the module sees it. */
export interface SettingDescription {
  readonly variable: string;
  readonly option: keyof IdempotencySettings;
  /** As the variable's text; empty when there is none. */
  readonly default: string;
  readonly description: string;
  readonly live: boolean;
  /** Whether the value must not be shown. */
  readonly secret: boolean;
  /** What is wrong with this text, in a sentence that names the setting; undefined if nothing. */
  check(text: string): string | undefined;
}
