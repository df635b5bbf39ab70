import { anyText, delay, type Setting } from '../../../idempotency/internal.js';
import * as formats from './setting-formats.js';

/** The server's own variables. Those of the idempotency module are described by the module. */
export const SERVER_SETTINGS = {
  ADMIN_LISTEN_ADDR: {
    format: formats.listenAddress,
    default: '0.0.0.0:3001',
    description: 'Where the Admin API and the console listen',
  },
  API_LISTEN_ADDR: {
    format: formats.listenAddress,
    default: '0.0.0.0:3002',
    description: 'Where the Content API listens',
  },
  DATABASE_URL: {
    format: formats.databaseUrl,
    default: 'sqlite:./data/onceward.db',
    description: 'The database: a SQLite file or a PostgreSQL server',
    secret: true,
  },
  DATABASE_MAX_CONNECTIONS: {
    format: formats.wholeNumber(1, 10_000, 25),
    default: '25',
    description: 'The size of the PostgreSQL pool',
  },
  JWT_SECRET: {
    format: formats.optional(formats.secretText),
    default: '',
    description: 'Signs access tokens. Unset, one is made and kept in the database',
    secret: true,
  },
  JWT_EXPIRY_SECS: {
    format: formats.wholeNumber(1, 31_536_000, 900),
    default: '900',
    description: 'How many seconds an access token lasts',
  },
  LYEVE_SETUP_TOKEN: {
    format: formats.optional(formats.secretText),
    default: '',
    description: 'Allows the first user to be made. Unset, one is printed at boot',
    secret: true,
  },
  LYEVE_PLUGINS: {
    format: formats.listOf(anyText),
    default: '',
    description: 'The features to start, such as idempotency and audit. Unset, all',
  },
  CORS_ORIGINS: {
    format: formats.listOf(formats.origin),
    default: '',
    description: 'The origins whose pages may call the APIs',
  },
  TRUSTED_PROXIES: {
    format: formats.listOf(formats.network),
    default: '',
    description: 'The networks whose X-Forwarded-For counts',
  },
  WEBHOOK_ALLOWED_PRIVATE_NETWORKS: {
    format: formats.listOf(formats.network),
    default: '',
    description: 'The networks that webhooks may reach although they are not public',
  },
  MAX_BODY_BYTES: {
    format: formats.wholeNumber(1, 268_435_456, 1_048_576),
    default: '1048576',
    description: 'The largest request body, in bytes',
  },
  MAX_REVISIONS_PER_ENTRY: {
    format: formats.wholeNumber(0, 1_000_000, 100),
    default: '0',
    description: 'How many revisions an entry keeps, the newest ones. With 0, all',
  },
  MEDIA_URL: {
    format: formats.blobUrl,
    default: 'file:./data/media',
    description: 'Where uploaded files are kept: a folder or an S3 bucket',
  },
  MEDIA_MAX_UPLOAD_BYTES: {
    // S3 takes no more in one request.
    format: formats.wholeNumber(1, 5_000_000_000, 104_857_600),
    default: '104857600',
    description: 'The most bytes that the files of one upload may have together',
  },
  CACHE_TTL: {
    format: delay('60s'),
    default: '60s',
    description: 'The longest that an answer is cached',
  },
  CACHE_MAX_ENTRIES: {
    format: formats.wholeNumber(1, 1_000_000, 10_000),
    default: '10000',
    description: 'How many answers each process caches',
  },
  CACHE_MAX_BYTES: {
    format: formats.wholeNumber(1, 100_000_000_000, 67_108_864),
    default: '67108864',
    description: 'How many bytes those answers may take',
  },
  KEEP_ALIVE_TIMEOUT: {
    format: delay('65s'),
    default: '65s',
    description: "How long an idle connection is kept. Set it above the load balancer's own",
  },
  STALL_TIMEOUT: {
    format: delay('30s'),
    default: '30s',
    description: 'How long a client may send nothing of its request, or read nothing of its answer',
  },
  RATE_LIMIT_RPS: {
    format: formats.rate,
    default: '0',
    description: 'How many requests a second each client address may send. With 0, any number',
  },
  RATE_LIMIT_BURST: {
    format: formats.wholeNumber(0, 20_000, 100),
    default: '0',
    description: "How many of them may come at once. With 0, one second's worth",
  },
  MAX_REQUESTS_IN_FLIGHT: {
    format: formats.wholeNumber(0, 1_000_000, 1250),
    default: '1250',
    description: 'Requests over this many at once get a 503. With 0, any number',
  },
  MAX_EVENT_LOOP_LAG: {
    format: formats.pause,
    default: '1s',
    description: 'How far a crowded process may fall behind before it sheds load. 0s is no limit',
  },
  METRICS_TOKEN: {
    format: formats.optional(formats.bearerToken),
    default: '',
    description: 'The bearer token for /metrics. Unset, only super admins can read them',
    secret: true,
  },
  SHUTDOWN_DRAIN: {
    format: formats.pause,
    default: process.stdout.isTTY ? '0s' : '5s',
    description: 'How long new requests are still served after SIGTERM',
  },
  LOG_LEVEL: {
    format: formats.oneOf('trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'),
    default: 'info',
    description: 'The least severe messages that are logged',
  },
} satisfies Record<string, Setting<unknown>>;

export type ServerVariable = keyof typeof SERVER_SETTINGS;

export type ValueOf<V extends ServerVariable> =
  (typeof SERVER_SETTINGS)[V] extends Setting<infer T> ? Exclude<T, undefined> : never;
