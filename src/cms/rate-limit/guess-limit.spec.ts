import { describe, expect, it } from '@jest/globals';
import type { Request } from 'express';
import { Config } from '../platform/config/config.js';
import { Counter } from './counter.js';
import { Counters } from './counters.js';
import { GuessLimit } from './guess-limit.js';

function setUp() {
  const limit = new GuessLimit(new Counters(new Config(() => undefined), {} as any));
  return (ip: string, account: string, check = () => false) => {
    const request = { ip, socket: {}, res: { setHeader: () => undefined } } as unknown as Request;
    return limit
      .for(request)(account, check)
      .catch((error) => error.status ?? error.message);
  };
}

const atOnce = (count: number, guess: (index: number) => Promise<unknown>) =>
  Promise.all(Array.from({ length: count }, (_, index) => guess(index)));
const checked = (results: unknown[]) => results.filter((result) => result === false).length;

describe('GuessLimit', () => {
  it('stops one address that tries many accounts', async () => {
    const guess = setUp();
    expect(checked(await atOnce(150, (index) => guess('10.0.0.1', `user ${index}`)))).toBe(100);
    expect(await guess('10.0.0.2', 'user 1', () => true)).toBe(true);
  });

  it('stops many addresses that try one account', async () => {
    const guess = setUp();
    expect(checked(await atOnce(150, (index) => guess(`10.0.0.${index}`, 'root')))).toBe(100);
    expect(await guess('10.0.0.1', 'another', () => true)).toBe(true);
  });

  it("doesn't let one address lock an account for the others", async () => {
    const guess = setUp();
    expect(checked(await atOnce(500, () => guess('10.0.0.1', 'root')))).toBe(10);
    expect(await guess('10.0.0.2', 'root', () => true)).toBe(true);
  });

  it("doesn't count a check that broke", async () => {
    const guess = setUp();
    const broken = () => {
      throw new Error('out of memory');
    };
    await atOnce(20, () => guess('10.0.0.1', 'root', broken));
    expect(await guess('10.0.0.1', 'root', () => true)).toBe(true);
  });
});

it('keeps no key for a use that is taken back, so any number of them evicts no count', async () => {
  const counter = new Counter({ limit: 1, windowSeconds: 600 });
  await counter.count('guessed');
  for (let key = 0; key <= 100_000; key++) (await counter.count(String(key))).refund();
  expect((await counter.count('guessed')).allowed).toBe(false);
});
