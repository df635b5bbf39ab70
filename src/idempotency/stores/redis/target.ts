import { BlockList, isIPv6 } from 'node:net';
import { DEFAULT_PORT, type Address, type RedisTarget } from './redis-url.js';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Whether all of it is on this machine, judged from the URL's text alone. */
export function isLocal(target: RedisTarget): boolean {
  return target.kind === 'socket' || target.nodes.every(isLoopback);
}

export function isDefaultAddress(target: RedisTarget): boolean {
  return target.kind === 'server' && isLocal(target) && target.nodes[0].port === DEFAULT_PORT;
}

/** The address, with no credentials in it. */
export function addressOf(target: RedisTarget): string {
  if (target.kind === 'socket') return target.path;
  return target.nodes
    .map(({ host, port }) => `${isIPv6(host) ? `[${host}]` : host}:${port}`)
    .join();
}

/** Makes a message from Redis or the network fit for a log: one line, with no password. */
export function redact(message: string, target: RedisTarget): string {
  const passwords = [target.password, target.kind === 'sentinel' ? target.sentinel.password : ''];
  return passwords
    .reduce<string>((text, secret) => (secret ? text.replaceAll(secret, '***') : text), message)
    .replace(/\s+/g, ' ')
    .trim();
}

function isLoopback({ host }: Address): boolean {
  return host === 'localhost' || LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4');
}
