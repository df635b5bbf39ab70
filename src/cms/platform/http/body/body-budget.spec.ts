import { EventEmitter } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { BodyBudget } from './body-budget.js';

const MIB = 2 ** 20;

function open(budget: BodyBudget, client: string) {
  const response = new EventEmitter();
  const hangUp = () => response.emit('close');
  const answer = () => Object.assign(response, { writableEnded: true });
  return {
    charge: budget.meter(client, response as any),
    parseInTurn: (load: () => Promise<Buffer>, parse: () => void) =>
      budget.parseInTurn(client, response as any, load, parse),
    hangUp,
    answer,
    close: () => answer() && hangUp(),
  };
}

describe('BodyBudget', () => {
  afterEach(() => jest.useRealTimers());

  it("refuses a client's bytes past four fifths of 128 MiB, until it lets some go", () => {
    const budget = new BodyBudget(MIB);
    const uploads = Array.from({ length: 110 }, () => open(budget, 'a'));
    const refusals = uploads.map(({ charge }) => charge(MIB));

    expect(refusals.findIndex(Boolean)).toBe(103);
    expect(refusals[103]).toMatchObject({ status: 503, response: { limit: 'bodies in memory' } });
    expect(open(budget, 'b').charge(MIB)).toBeUndefined();
    uploads.slice(0, 3).forEach(({ close }) => close());
    expect(open(budget, 'a').charge(MIB)).toBeUndefined();
  });

  it('parses for others while a client waits, and keeps the room of one that has left until it is answered', async () => {
    const budget = new BodyBudget(MIB);
    const parsed: string[] = [];
    const send = (name: string) => {
      const account = open(budget, name[0]!);
      const done = account.parseInTurn(
        async () => Buffer.alloc(MIB),
        () => parsed.push(name),
      );
      return { ...account, done };
    };
    const sent = ['a1', 'a2', 'a3', 'a4', 'a5', 'a6', 'a7'].map(send);
    await sent[4]!.done;
    const other = send('b1');
    await other.done;

    other.close();
    sent[5]!.hangUp();
    await expect(sent[5]!.done).rejects.toThrow('ended before');
    sent[0]!.hangUp();
    await nextTurn();
    await nextTurn();
    expect(parsed).not.toContain('a7');

    sent[0]!.answer();
    await sent[6]!.done;
    expect(parsed).toEqual(['a1', 'a2', 'a3', 'a4', 'a5', 'b1', 'a7']);
  });

  it('refuses a body that has waited 20 s for room, and never parses it', async () => {
    jest.useFakeTimers({ doNotFake: ['setImmediate', 'nextTick'] });
    const budget = new BodyBudget(MIB);
    const parse = jest.fn();
    const send = () => {
      const account = open(budget, 'a');
      return { ...account, done: account.parseInTurn(async () => Buffer.alloc(MIB), parse) };
    };
    const holders = Array.from({ length: 5 }, send);
    await holders[4]!.done;
    const early = send();
    jest.advanceTimersByTime(1);
    const late = send();

    jest.advanceTimersByTime(19_999);
    const refusal = { status: 503, response: { limit: 'bodies being parsed' } };
    await expect(early.done).rejects.toMatchObject(refusal);
    holders.forEach(({ close }) => close());
    await late.done;
    expect(parse).toHaveBeenCalledTimes(6);
    expect(jest.getTimerCount()).toBe(0);
  });
});
