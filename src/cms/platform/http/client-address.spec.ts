import { expect, it } from '@jest/globals';
import type { Request } from 'express';
import { clientAddress } from './client-address.js';

it.each([
  ['203.0.113.7', '203.0.113.7'],
  ['203.0.113.7:50123', '203.0.113.7'],
  ['::ffff:203.0.113.7', '203.0.113.7'],
  ['2001:db8:0:1::5', '2001:db8:0:1::/64'],
  ['[2001:DB8:0:1:ffff::9]:50123', '2001:db8:0:1::/64'],
  ['{not an address}', '192.0.2.1'],
  [undefined, '192.0.2.1'],
])('counts %s as %s', (ip, counted) => {
  expect(clientAddress({ ip, socket: { remoteAddress: '192.0.2.1' } } as Request)).toBe(counted);
});
