import { isIP } from 'node:net';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import type { RedisTarget } from './redis-url.js';
import type { RedisClient } from './script.js';

const CONNECT_TIMEOUT_MS = 3000;
const MIN_SILENCE_MS = 15_000;
const SLOTS_REFRESH_MS = 5000;

const retryDelay = (attempt: number): number => Math.min(attempt * 50, 500);
const ignore = (): void => undefined;

/**
 * A client that has yet to connect. It never queues or resends a command: a claim that arrived late
 * would hold a key for a request that has long been refused.
 */
export function createClient(target: RedisTarget, timeoutMs: number): RedisClient {
  const options = {
    username: target.username,
    password: target.password,
    db: target.db,
    tls: target.tls ? {} : undefined,
    protocol: 2,
    maintNotifications: 'disabled',
    disableClientInfo: true,
    lazyConnect: true,
    enableOfflineQueue: false,
    autoResendUnfulfilledCommands: false,
    maxRetriesPerRequest: 0,
    commandTimeout: timeoutMs,
    connectTimeout: CONNECT_TIMEOUT_MS,
    disconnectTimeout: 100,
    maxLoadingRetryTime: 250,
    // Only for a host that has vanished. A Redis that stalls keeps its connection, and so still
    // gets the release that follows a claim.
    socketTimeout: Math.max(MIN_SILENCE_MS, 3 * timeoutMs),
    retryStrategy: retryDelay,
    // After a failover the address leads to the new master, but the connection does not.
    reconnectOnError: (error): boolean => /\b(READONLY|MASTERDOWN)\b/.test(error.message),
  } satisfies RedisOptions;

  switch (target.kind) {
    case 'socket':
      return createRedis({ ...options, path: target.path });
    case 'server': {
      const [{ host, port }] = target.nodes;
      // Hosted servers are often told apart by SNI, which Node does not send by itself.
      const tls = options.tls && (isIP(host) ? {} : { servername: host });
      return createRedis({ ...options, host, port, tls });
    }
    case 'sentinel':
      return createSentinelClient(target, options, timeoutMs);
    case 'cluster':
      return createCluster(target, options);
  }
}

type ClientOptions = Omit<RedisOptions, 'replyMapping'>;

function createRedis(options: ClientOptions): Redis {
  const redis = new Redis(options);
  return redis.on('error', (error: Error & { command?: { name: string } }) => {
    // ioredis would carry on in database 0. Every other error also fails the commands it touches.
    if (error.command?.name === 'select') redis.disconnect(true);
  });
}

function createSentinelClient(
  target: RedisTarget & { kind: 'sentinel' },
  options: ClientOptions,
  timeoutMs: number,
): Redis {
  let hasConnected = false;
  return createRedis({
    ...options,
    sentinels: target.nodes,
    name: target.master,
    sentinelUsername: target.sentinel.username,
    sentinelPassword: target.sentinel.password,
    sentinelTLS: target.tls ? {} : undefined,
    enableTLSForSentinelMode: target.tls,
    sentinelCommandTimeout: Math.min(Math.max(timeoutMs, 1000), CONNECT_TIMEOUT_MS),
    sentinelRetryStrategy: (attempt) => (hasConnected ? retryDelay(attempt) : null),
    sentinelReconnectStrategy: retryDelay,
    failoverDetector: true,
  }).once('ready', () => (hasConnected = true));
}

function createCluster(target: RedisTarget & { kind: 'cluster' }, options: ClientOptions): Cluster {
  const cluster = new Cluster(target.nodes, {
    redisOptions: options,
    lazyConnect: true,
    enableOfflineQueue: false,
    retryDelayOnFailover: 0,
    retryDelayOnClusterDown: 0,
    retryDelayOnTryAgain: 10,
    maxRedirections: 5,
    slotsRefreshInterval: SLOTS_REFRESH_MS,
    clusterRetryStrategy: retryDelay,
    // Certificates are made out to names, which ioredis would replace with addresses.
    dnsLookup: (hostname, done) => done(null, hostname),
  });
  return cluster.on('error', ignore).on('+node', (node: Redis) => {
    // A node that connects at its first command refuses the others until it is ready.
    if (node.status === 'wait') node.connect().catch(ignore);
  });
}

/** The servers that take writes. */
export function mastersOf(client: RedisClient): Redis[] {
  return client instanceof Cluster ? client.nodes('master') : [client];
}

export async function pingClient(client: RedisClient): Promise<void> {
  if (client instanceof Cluster && !(await client.cluster('INFO')).includes('cluster_state:ok')) {
    throw new Error('the Redis Cluster is down');
  }
  await Promise.all(mastersOf(client).map((master) => master.ping()));
}

/** Waits for the replies that are due, unless Redis is away, and disconnects. */
export async function closeClient(client: RedisClient): Promise<void> {
  await Promise.allSettled(mastersOf(client).map((master) => master.ping()));
  client.disconnect();
}
