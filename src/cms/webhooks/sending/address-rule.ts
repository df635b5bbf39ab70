import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');

/** Gives the test of whether a webhook may connect to an IP address: a public or a listed one. */
export function addressRule(allowedNetworks: readonly string[]): (address: string) => boolean {
  const networks = allowedNetworks.map((text): [Address, number] => {
    const [address = '', prefix] = text.split('/');
    const start = ipaddr.parse(address);
    return [start, Number(prefix ?? start.toByteArray().length * 8)];
  });
  return (text) => {
    if (!ipaddr.isValid(text)) return false;
    const address = destinationOf(text);
    const isIn = ([start, bits]: [Address, number]): boolean =>
      start.kind() === address.kind() && address.match(start, bits);
    return isPublic(address) || networks.some(isIn);
  };
}

/** An IPv6 address may only be the wrapping of an IPv4 one. */
function destinationOf(text: string): Address {
  const address = ipaddr.process(text);
  const isTranslated = address instanceof ipaddr.IPv6 && address.match(NAT64);
  return isTranslated ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

function isPublic(address: Address): boolean {
  if (address.range() !== 'unicast') return false;
  return address instanceof ipaddr.IPv4 || address.match(GLOBAL_UNICAST);
}
