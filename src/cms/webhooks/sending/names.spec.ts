import dns from 'node:dns';
import { afterEach, beforeEach, expect, it, jest } from '@jest/globals';
import { addressesIn, Names } from './names.js';

const failure = (code: string) => Promise.reject(Object.assign(new Error(code), { code }));
const address = (text: string, family = 4) => ({ address: text, family });

/** What the system was asked, with the way to answer. Nothing here leaves the process. */
let askedOfSystem: { host: string; answer: (addresses: object[]) => void }[];
let zone: Record<string, () => Promise<string[]>>;

beforeEach(() => {
  askedOfSystem = [];
  zone = {};
  const lookup = (host: string) => new Promise((answer) => askedOfSystem.push({ host, answer }));
  jest.spyOn(dns.promises, 'lookup').mockImplementation(lookup as never);
  for (const family of [4, 6] as const) {
    const query = (host: string) => zone[`${host} ${family}`]?.() ?? failure(dns.NOTFOUND);
    jest
      .spyOn(dns.promises.Resolver.prototype, `resolve${family}`)
      .mockImplementation(query as never);
  }
});
afterEach(() => jest.restoreAllMocks());

async function untilSystemIsAsked(times: number) {
  while (askedOfSystem.length < times) await new Promise(setImmediate);
  return askedOfSystem[times - 1]!;
}

it('takes no thread for names whose servers are silent, and holds up no other', async () => {
  const names = new Names();
  const hanging = jest.fn(() => new Promise<string[]>(() => undefined));
  zone = {
    'hangs.example 4': hanging,
    'late.example 4': () => failure(dns.TIMEOUT),
    'good.example 4': async () => ['192.0.2.1'],
    'good.example 6': async () => ['2001:db8::1'],
    'half.example 4': async () => ['192.0.2.2'],
    'half.example 6': () => failure(dns.TIMEOUT),
  };
  for (let times = 0; times < 8; times++) void names.resolve('hangs.example');
  // Each look-up first reads the hosts file, on a thread that later ones may overtake.
  while (hanging.mock.calls.length === 0) await new Promise(setImmediate);

  await expect(names.resolve('late.example')).rejects.toThrow('no name server answered for late');
  expect(await names.resolve('good.example')).toEqual([
    address('192.0.2.1'),
    address('2001:db8::1', 6),
  ]);
  expect(await names.resolve('half.example')).toEqual([address('192.0.2.2')]);
  expect(hanging).toHaveBeenCalledTimes(1);
  expect(askedOfSystem).toEqual([]);
});

it('asks the system for the other names, one at a time', async () => {
  const names = new Names();
  zone = { 'good.example 4': async () => ['192.0.2.1'] };
  const first = names.resolve('site.namespace');
  const running = await untilSystemIsAsked(1);
  const second = names.resolve('printer.local');

  expect(await names.resolve('good.example')).toHaveLength(1);
  expect(askedOfSystem).toMatchObject([{ host: 'site.namespace' }]);
  running.answer([address('192.0.2.3')]);
  (await untilSystemIsAsked(2)).answer([address('192.0.2.4')]);
  expect([await first, await second]).toEqual([[address('192.0.2.3')], [address('192.0.2.4')]]);
});

it('reads a hosts file', () => {
  const file = '# 10.0.0.1 site\n10.0.0.2\tother Site # old\r\n10.0.0.3 site.b # site\n::2 site';

  expect(addressesIn(file, 'site')).toEqual(['10.0.0.2', '::2']);
});
