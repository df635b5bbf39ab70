import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { SentinelConnector, type RedisOptions, type SentinelAddress } from 'ioredis';
import type { RedisTarget } from './redis-url.js';

/** Hosted servers are often told apart by SNI, which Node does not send by itself. */
export function tlsFor(target: RedisTarget, host: string): ConnectionOptions | undefined {
  if (!target.tls) return undefined;
  const servername = target.serverName ?? (isIP(host) ? undefined : host);
  return servername ? { servername } : {};
}

/** A method that ioredis keeps private. The tests of server names fail if it goes. */
const Connector = SentinelConnector as unknown as new (options: unknown) => {
  connectToSentinel(address: SentinelAddress, options?: RedisOptions): unknown;
};

/** ioredis has one set of TLS options for all Sentinels, and one for whichever server is master. */
export function sentinelTlsFor(target: RedisTarget): Partial<RedisOptions> {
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
