import { Matches, ValidateBy } from 'class-validator';
import { DEFAULT_KEYSPACE } from '../stores/redis/record.js';
import { redisUrlProblem } from '../stores/redis/redis-url.js';
import { STORE_NAMES, type StoreName } from '../stores/store-choice.js';
import type { IdempotencySettings, SettingDescription } from './settings.js';
import { Is, IsDuration, MAX_DAYS, mustBe, validate } from './validation.js';
import { parseBoolean, parseDuration, parseList } from './values.js';

export type SettingName = keyof IdempotencySettings;

const WRITE_METHODS = ['POST', 'PUT', 'PATCH', 'DELETE'];
const MIN_SECRET_LENGTH = 32;

const described: SettingDescription[] = [];

function Setting(
  variable: string,
  description: string,
  { default: text = '', live = false, secret = false },
): PropertyDecorator {
  return (_, name) => {
    const option = name as SettingName;
    const check = (given: string): string | undefined => {
      const value = given.trim();
      const [[, message] = []] = value === '' ? [] : validate(SettingTexts, { [option]: value });
      return message && `${variable} ${message}${secret ? '' : `, not ${JSON.stringify(value)}`}`;
    };
    described.push({ option, variable, default: text, description, live, secret, check });
  };
}

function IsBooleanText(): PropertyDecorator {
  return Is('true or false', (text) => parseBoolean(String(text)) !== undefined);
}

function IsBytes(example: number): PropertyDecorator {
  const expected = `a whole number of bytes above zero, such as ${example}`;
  return Is(expected, (text) => /^\d{1,15}$/.test(String(text)) && Number(text) > 0);
}

/** Every setting as its variable's text. An option is turned into that text first. */
class SettingTexts implements Record<SettingName, string> {
  @Setting('IDEMPOTENCY_STORE', 'Where keys are held: auto, redis, memory or database', {
    default: 'auto',
  })
  @Is(`one of ${STORE_NAMES.join(', ')}`, (text) =>
    STORE_NAMES.includes(String(text).toLowerCase() as StoreName),
  )
  store!: string;

  @Setting('REDIS_URL', 'The Redis that instances share keys through', {
    default: 'redis://localhost:6379/0',
    secret: true,
  })
  @ValidateBy(
    { name: 'isRedisUrl', validator: { validate: (url: string) => !redisUrlProblem(url) } },
    { message: ({ value }) => `is not valid: ${redisUrlProblem(value as string) ?? ''}` },
  )
  redisUrl!: string;

  @Setting('IDEMPOTENCY_AUTO_METHODS', 'The methods that honour a key', {
    default: 'POST',
    live: true,
  })
  @Is(`a comma list of ${WRITE_METHODS.join(', ')}, such as POST,PUT, or none`, (text) => {
    const names = parseList(String(text).toUpperCase());
    if (names.join() === 'NONE') return true;
    return names.length > 0 && names.every((name) => WRITE_METHODS.includes(name));
  })
  autoMethods!: string;

  @Setting('IDEMPOTENCY_DATA_TTL', 'How long a finished answer is replayed', {
    default: '24h',
    live: true,
  })
  @IsDuration(MAX_DAYS.retention, '24h')
  dataTtl!: string;

  @Setting('IDEMPOTENCY_LOCK_TTL', 'How long a claim lasts without renewal', {
    default: '30s',
    live: true,
  })
  @IsDuration(MAX_DAYS.timer, '30s')
  lockTtl!: string;

  @Setting('IDEMPOTENCY_AUTO_GENERATE', 'Whether a key is derived for a write that sends none', {
    default: 'false',
    live: true,
  })
  @IsBooleanText()
  autoGenerate!: string;

  @Setting('IDEMPOTENCY_KEYSPACE', 'The prefix of every Redis key that the module writes', {
    default: DEFAULT_KEYSPACE,
  })
  @Matches(/^[\w.:-]{1,64}$/, mustBe('up to 64 letters, digits and _ . : -, such as idem'))
  keyspace!: string;

  @Setting('IDEMPOTENCY_LOCK_MAX_AGE', 'When the renewal of a claim stops', { default: '10m' })
  @IsDuration(MAX_DAYS.timer, '10m')
  lockMaxAge!: string;

  @Setting(
    'IDEMPOTENCY_STORE_TIMEOUT',
    'How long a store call may take before the request is refused',
    { default: '2s' },
  )
  @IsDuration(MAX_DAYS.timer, '2s')
  storeTimeout!: string;

  @Setting(
    'IDEMPOTENCY_MAX_COMPARED_BODY',
    'Request bodies over this many bytes are not compared; unset, all are',
    {},
  )
  @IsBytes(65536)
  maxComparedBody!: string;

  @Setting('IDEMPOTENCY_MAX_STORED_BODY', 'The largest answer that is kept, in bytes', {
    default: '8388608',
  })
  @IsBytes(8388608)
  maxStoredBody!: string;

  @Setting('IDEMPOTENCY_MEMORY_MAX_BYTES', "The memory store's budget, in bytes", {
    default: '268435456',
  })
  @IsBytes(268435456)
  memoryMaxBytes!: string;

  @Setting(
    'IDEMPOTENCY_SECRETS',
    'Secrets for digests and sealed answers; new records use the first',
    { secret: true },
  )
  @Is(
    `a comma list of secrets of ${MIN_SECRET_LENGTH} characters or more each, ` +
      'such as the output of `openssl rand -hex 32`',
    (text) => parseList(String(text)).every((secret) => secret.length >= MIN_SECRET_LENGTH),
  )
  secrets!: string;

  @Setting('IDEMPOTENCY_ENCRYPT', 'Whether every stored answer is sealed', { default: 'false' })
  @IsBooleanText()
  encrypt!: string;
}

/** Every setting of the module, for a host that lists them or checks values ahead of it. */
export const IDEMPOTENCY_SETTINGS: readonly SettingDescription[] = described;

type DurationName = 'dataTtl' | 'lockTtl' | 'lockMaxAge' | 'storeTimeout';
type SizeName = 'maxComparedBody' | 'maxStoredBody' | 'memoryMaxBytes';

/** Each setting as a value. Durations are in milliseconds, and sizes in bytes. */
export interface SettingValues extends Readonly<Record<DurationName | SizeName, number>> {
  readonly store: StoreName;
  readonly redisUrl: string;
  readonly keyspace: string;
  readonly autoMethods: ReadonlySet<string>;
  readonly autoGenerate: boolean;
  readonly secrets: readonly string[];
  readonly encrypt: boolean;
}

/** Takes texts that have passed their checks. */
export function valuesOf(texts: Record<SettingName, string>): SettingValues {
  const ms = (name: DurationName): number => parseDuration(texts[name]) ?? NaN;
  const methods = parseList(texts.autoMethods.toUpperCase());
  return {
    store: texts.store.toLowerCase() as StoreName,
    redisUrl: texts.redisUrl,
    keyspace: texts.keyspace,
    autoMethods: new Set(methods.filter((name) => name !== 'NONE')),
    autoGenerate: parseBoolean(texts.autoGenerate) === true,
    dataTtl: ms('dataTtl'),
    lockTtl: ms('lockTtl'),
    lockMaxAge: ms('lockMaxAge'),
    storeTimeout: ms('storeTimeout'),
    maxComparedBody: Number(texts.maxComparedBody || Infinity),
    maxStoredBody: Number(texts.maxStoredBody),
    memoryMaxBytes: Number(texts.memoryMaxBytes),
    secrets: parseList(texts.secrets),
    encrypt: parseBoolean(texts.encrypt) === true,
  };
}
