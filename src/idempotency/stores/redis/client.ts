import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import {
  Cluster,
  Redis,
  SentinelConnector,
  type RedisOptions,
  type SentinelAddress,
} from 'ioredis';
import type { RedisTarget } from './redis-url.js';

export type RedisClient = Redis | Cluster;

const CONNECT_TIMEOUT_MS = 3000;
const MIN_SILENCE_MS = 15_000;
const SLOTS_REFRESH_MS = 5000;
const NODE_RETRIES = 5;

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
    // It needs INFO, and would hide from the boot and the health check that Redis is loading.
    enableReadyCheck: false,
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
      return createRedis({ ...options, host, port, tls: tlsFor(target, host) });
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
    ...(target.tls && sentinelTlsFor(target)),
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
    // Not for ever: only once every node is given up are the names in the URL looked up again.
    clusterNodeRetryStrategy: (attempt) => (attempt <= NODE_RETRIES ? retryDelay(attempt) : null),
    // Certificates are made out to names, which ioredis would replace with addresses.
    dnsLookup: (hostname, done) => done(null, hostname),
  });
  return cluster.on('error', ignore).on('+node', (node: Redis) => {
    node.options.tls = tlsFor(target, node.options.host ?? '');
    // A node that connects at its first command refuses the others until it is ready.
    if (node.status === 'wait') node.connect().catch(ignore);
  });
}

/** Hosted servers are often told apart by SNI, which Node does not send by itself. */
function tlsFor(target: RedisTarget, host: string): ConnectionOptions | undefined {
  if (!target.tls) return undefined;
  const servername = target.serverName ?? (isIP(host) ? undefined : host);
  return servername ? { servername } : {};
}

/** A method that ioredis keeps private. The tests of server names fail if it goes. */
const Connector = SentinelConnector as unknown as new (options: unknown) => {
  connectToSentinel(address: SentinelAddress, options?: RedisOptions): unknown;
};

/** ioredis has one set of TLS options for all Sentinels, and one for whichever server is master. */
function sentinelTlsFor(target: RedisTarget): Partial<RedisOptions> {
  class NamingConnector extends Connector {
    override connectToSentinel(address: SentinelAddress, options?: RedisOptions): unknown {
      return super.connectToSentinel(address, { ...options, tls: tlsFor(target, address.host) });
    }
  }
  return {
    enableTLSForSentinelMode: true,
    Connector: NamingConnector as unknown as RedisOptions['Connector'],
    // What this gives for the master is handed to `tls.connect`.
    natMap(hostAndPort) {
      const colon = hostAndPort.lastIndexOf(':');
      const host = hostAndPort.slice(0, colon);
      return { host, port: Number(hostAndPort.slice(colon + 1)), ...tlsFor(target, host) };
    },
  };
}
