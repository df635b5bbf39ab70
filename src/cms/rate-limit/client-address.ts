import type { Request } from 'express';
import ipaddr from 'ipaddr.js';

/** Whom a request is counted against. An IPv6 client has a whole /64 to choose from, so that is one. */
export function clientAddress(request: Request): string {
  // Some proxies forward the client's port too.
  const forwarded = request.ip?.replace(/^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  const text = [forwarded, request.socket.remoteAddress].find((ip) => ip && ipaddr.isValid(ip));
  if (!text) return 'unknown';

  const address = ipaddr.process(text);
  if (!(address instanceof ipaddr.IPv6)) return address.toString();
  const network = address.parts.slice(0, 4).map((part) => part.toString(16));
  return `${network.join(':')}::/64`;
}
