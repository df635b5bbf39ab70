import { expect, it } from '@jest/globals';
import { addressRule } from './address-rule.js';

it.each(['8.8.8.8', '172.32.0.1', '2606:4700::1111', '::ffff:8.8.8.8', '64:ff9b::808:808'])(
  'allows %s',
  (address) => expect(addressRule([])(address)).toBe(true),
);

it.each([
  ...['0.0.0.0', '10.1.2.3', '100.64.0.1', '127.8.9.1', '169.254.1.1', '172.16.0.1', '192.168.0.1'],
  ...['192.0.0.1', '192.0.2.1', '198.18.0.1', '224.0.0.1', '240.0.0.1', '255.255.255.255'],
  ...['::', '::1', 'fe80::1', 'fe80::1%eth0', 'fd00::1', 'fec0::1', 'ff02::1', '2001:db8::1'],
  ...['::ffff:127.0.0.1', '::ffff:a00:1', '::7f00:1', '64:ff9b::a00:1', '64:ff9b:1::1'],
  ...['168.63.129.16', '::ffff:168.63.129.16', '64:ff9b::a83f:8110'],
  ...['2002:7f00:1::', '2001::1', '', 'localhost'],
])('refuses "%s"', (address) => expect(addressRule([])(address)).toBe(false));

it('allows the listed networks and addresses, and no others', () => {
  const allows = addressRule(['10.1.0.0/16', '192.168.0.7', 'fd00::/8']);

  expect(['10.1.9.9', '::ffff:10.1.0.1', '192.168.0.7', 'fd12::1'].every(allows)).toBe(true);
  expect(['10.2.0.1', '192.168.0.8', 'fc00::1', '127.0.0.1'].some(allows)).toBe(false);
});
