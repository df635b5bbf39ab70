import { isIPv4 } from 'node:net';
import type { Request } from 'express';
import ipaddr from 'ipaddr.js';
import { contextOf } from '../context/caller-context.js';

/** Longer than any address with its zone and port. */
const MAX_LENGTH = 100;

/** Whose share a request uses: that of the tenant acted in or, with no sign-in, of its address. */
export function clientOf(request: Request): string {
  return contextOf(request)?.tenantId ?? clientAddress(request);
}

/** The address that a request is counted against. */
export function clientAddress(request: Request): string {
  return networkOf(request.ip) ?? networkOf(request.socket.remoteAddress) ?? 'unknown';
}

/** An IPv6 client has a whole /64 to choose from, so that is one. Undefined for what is no address. */
export function networkOf(given: string | undefined): string | undefined {
  if (!given || given.length > MAX_LENGTH) return undefined;
  // Most are this plain, and parsing one would be a twentieth of a cached read.
  const plain = given.replace(/^::ffff:/, '');
  if (isIPv4(plain)) return plain;
  // Some proxies forward the client's port too.
  const text = given.replace(/^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  if (!ipaddr.isValid(text)) return undefined;

  const address = ipaddr.process(text);
  if (!(address instanceof ipaddr.IPv6)) return address.toString();
  const network = address.parts.slice(0, 4).map((part) => part.toString(16));
  return `${network.join(':')}::/64`;
}
