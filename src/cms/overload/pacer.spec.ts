import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { Pacer } from './pacer.js';

function paced(requestsInFlight: number, names: string[]) {
  const traffic = { connectionsAccepted: 0, requestsInFlight };
  const pacer = new Pacer(traffic, 2);
  const started: string[] = [];
  for (const name of names) pacer.admit(name[0]!, () => started.push(name));
  return { traffic, pacer, started };
}

describe('Pacer', () => {
  it('starts requests at once in a calm process', () => {
    expect(paced(2, ['a', 'b']).started).toEqual(['a', 'b']);
  });

  it('starts one a turn, in order, in a busy one', async () => {
    const { pacer, started } = paced(3, ['a', 'b']);
    expect(started).toEqual([]);
    await turn();
    expect(started).toEqual(['a']);
    expect(pacer.lagOf('b')).toBeGreaterThan(0);
    await turn();
    expect([started, pacer.lagOf('b')]).toEqual([['a', 'b'], 0]);
  });

  it("doesn't keep one client behind another's flood", async () => {
    const { pacer, started } = paced(3, ['a1', 'a2', 'a3', 'b1']);
    expect(pacer.lagOf('c')).toBe(0);
    while (started.length < 4) await turn();
    expect(started).toEqual(['a1', 'b1', 'a2', 'a3']);
  });

  it('lets connections go first, but not for ever', async () => {
    const { traffic, started } = paced(3, ['a']);
    let turns = 0;
    for (; started.length === 0; turns++) {
      traffic.connectionsAccepted++;
      await turn();
    }
    expect(turns).toBe(10);
  });
});
