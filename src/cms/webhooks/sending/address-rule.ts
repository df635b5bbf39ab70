import ipaddr from 'ipaddr.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');
const NAT64 = ipaddr.IPv6.parseCIDR('64:ff9b::/96');
/** Azure's platform services answer at this address, which is in no reserved range. */
const AZURE_PLATFORM = '168.63.129.16';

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

/** An IPv6 address may wrap an IPv4 address, which is then the one to check. */
function destinationOf(text: string): Address {
  const address = ipaddr.process(text);
  const isTranslated = address instanceof ipaddr.IPv6 && address.match(NAT64);
  return isTranslated ? ipaddr.fromByteArray(address.toByteArray().slice(12)) : address;
}

function isPublic(address: Address): boolean {
  if (address.range() !== 'unicast') return false;
  if (address instanceof ipaddr.IPv4) return address.toString() !== AZURE_PLATFORM;
  return address.match(GLOBAL_UNICAST);
}
