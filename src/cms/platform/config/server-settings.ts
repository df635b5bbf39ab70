import { IsOptional, Matches } from 'class-validator';
import { IDEMPOTENCY_SETTINGS } from '../../../idempotency/index.js';
import { parseBlobUrl, type BlobLocation } from '../blobs/blob-location.js';
import { parseDatabaseUrl, type DatabaseLocation } from '../database/engines/open-engine.js';
import {
  DECLARED_SETTINGS,
  Duration,
  DurationOrZero,
  IsListenAddress,
  ListOf,
  Networks,
  OneOf,
  OptionalSecret,
  Origins,
  Parsed,
  Rate,
  Setting,
  UrlLike,
  WholeNumber,
  type ListenAddress,
  type SettingInfo,
} from './setting.decorators.js';

const LOG_LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent'] as const;

/** The server's own variables. The idempotency module describes and checks its own. */
export class ServerSettings {
  @Setting('Where the Admin API and the console listen', { default: '0.0.0.0:3001' })
  @IsListenAddress()
  ADMIN_LISTEN_ADDR!: ListenAddress;

  @Setting('Where the Content API listens', { default: '0.0.0.0:3002' })
  @IsListenAddress()
  API_LISTEN_ADDR!: ListenAddress;

  @Setting('The database: a SQLite file or a PostgreSQL server', {
    default: 'sqlite:./data/onceward.db',
    secret: true,
  })
  @Parsed(
    parseDatabaseUrl,
    'a URL such as sqlite:./data/onceward.db or postgres://user:password@host:5432/name',
  )
  DATABASE_URL!: DatabaseLocation;

  @Setting('The size of the PostgreSQL pool', { default: '25' })
  @WholeNumber(1, 10_000, 25)
  DATABASE_MAX_CONNECTIONS!: number;

  @Setting('Signs access tokens. Unset, one is made and kept in the database', { secret: true })
  @OptionalSecret()
  JWT_SECRET: string | null = null;

  @Setting('How many seconds an access token lasts', { default: '900' })
  @WholeNumber(1, 31_536_000, 900)
  JWT_EXPIRY_SECS!: number;

  @Setting('Allows the first user to be made. Unset, one is printed at boot', { secret: true })
  @OptionalSecret()
  LYEVE_SETUP_TOKEN: string | null = null;

  @Setting('The mail server for invitations and resets. Unset, admins pass the links on', {
    secret: true,
  })
  @IsOptional()
  @UrlLike(/^smtps?:\/\/[^/]/i, 'a URL such as smtps://user:password@mail.example.com')
  SMTP_URL: string | null = null;

  @Setting('Whom mail is from')
  @IsOptional()
  @Matches(/^([^\p{Cc}<>]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@]+@[^\s<>@]+)$/u, {
    message: 'an address, such as cms@example.com or Example <cms@example.com>',
  })
  MAIL_FROM: string | null = null;

  @Setting('Where people reach the console. Links in mail start with it')
  @IsOptional()
  @UrlLike(/^https?:\/\/[^/?#@]+\/?$/i, 'an origin, such as https://cms.example.com')
  PUBLIC_URL: string | null = null;

  @Setting('How many entries a client address may create in an hour with no sign-in', {
    default: '20',
  })
  @WholeNumber(1, 1_000_000, 20)
  ANONYMOUS_CREATES_PER_HOUR!: number;

  @Setting('The features to start, such as idempotency and audit. Unset, all')
  @ListOf((name) => name, 'text')
  LYEVE_PLUGINS: string[] = [];

  @Setting('The origins whose pages may call the APIs')
  @Origins()
  CORS_ORIGINS: string[] = [];

  @Setting('The networks whose X-Forwarded-For counts')
  @Networks()
  TRUSTED_PROXIES: string[][] = [];

  @Setting('The networks that webhooks may reach although they are not public')
  @Networks()
  WEBHOOK_ALLOWED_PRIVATE_NETWORKS: string[][] = [];

  @Setting('The largest request body, in bytes', { default: '1048576' })
  @WholeNumber(1, 268_435_456, 1_048_576)
  MAX_BODY_BYTES!: number;

  @Setting('How many revisions an entry keeps, the newest ones. With 0, all', { default: '0' })
  @WholeNumber(0, 1_000_000, 100)
  MAX_REVISIONS_PER_ENTRY!: number;

  @Setting('Where uploaded files are kept: a folder or an S3 bucket', {
    default: 'file:./data/media',
  })
  @Parsed(parseBlobUrl, 'a URL such as file:./data/media or s3://bucket/prefix')
  MEDIA_URL!: BlobLocation;

  @Setting('The most bytes that the files of one upload may have together', {
    default: '104857600',
  })
  // S3 takes no more in one request.
  @WholeNumber(1, 5_000_000_000, 104_857_600)
  MEDIA_MAX_UPLOAD_BYTES!: number;

  @Setting('The longest that an answer is cached', { default: '60s' })
  @Duration('60s')
  CACHE_TTL!: number;

  @Setting('How many answers each process caches', { default: '10000' })
  @WholeNumber(1, 1_000_000, 10_000)
  CACHE_MAX_ENTRIES!: number;

  @Setting('How many bytes those answers may take', { default: '67108864' })
  @WholeNumber(1, 100_000_000_000, 67_108_864)
  CACHE_MAX_BYTES!: number;

  @Setting("How long an idle connection is kept. Set it above the load balancer's own", {
    default: '65s',
  })
  @Duration('65s')
  KEEP_ALIVE_TIMEOUT!: number;

  @Setting('How long a client may send nothing of its request, or read nothing of its answer', {
    default: '30s',
  })
  @Duration('30s')
  STALL_TIMEOUT!: number;

  @Setting('How many requests a second each client address may send. With 0, any number', {
    default: '0',
  })
  @Rate()
  RATE_LIMIT_RPS!: number;

  @Setting("How many of them may come at once. With 0, one second's worth", { default: '0' })
  @WholeNumber(0, 20_000, 100)
  RATE_LIMIT_BURST!: number;

  @Setting('Requests over this many at once get a 503. With 0, any number', { default: '1250' })
  @WholeNumber(0, 1_000_000, 1250)
  MAX_REQUESTS_IN_FLIGHT!: number;

  @Setting('How far a crowded process may fall behind before it sheds load. 0s is no limit', {
    default: '1s',
  })
  @DurationOrZero()
  MAX_EVENT_LOOP_LAG!: number;

  @Setting('The bearer token for /metrics. Unset, only super admins can read them', {
    secret: true,
  })
  @IsOptional()
  @Matches(/^[!-~]+$/, {
    message: 'ASCII text without spaces; `openssl rand -hex 32` makes a good one',
  })
  METRICS_TOKEN: string | null = null;

  @Setting('How long new requests are still served after SIGTERM', {
    default: process.stdout.isTTY ? '0s' : '5s',
  })
  @DurationOrZero()
  SHUTDOWN_DRAIN!: number;

  @Setting('The least severe messages that are logged', { default: 'info' })
  @OneOf(LOG_LEVELS)
  LOG_LEVEL!: (typeof LOG_LEVELS)[number];
}

/** Every variable that the server reads. */
export const ALL_SETTINGS: readonly SettingInfo[] = [...DECLARED_SETTINGS, ...IDEMPOTENCY_SETTINGS];
