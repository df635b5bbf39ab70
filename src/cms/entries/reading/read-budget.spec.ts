import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { ReadBudget } from './read-budget.js';

const MIB = 2 ** 20;

function scene() {
  const budget = new ReadBudget();
  const running = new Map<string, (error?: Error) => void>();
  const read = (name: string, bytes: number) =>
    budget.run(name.charAt(0), async (reserve) => {
      reserve(bytes);
      await new Promise<void>((resolve, reject) =>
        running.set(name, (error) => (error ? reject(error) : resolve())),
      ).finally(() => running.delete(name));
      return name;
    });
  async function runningAfter(ended?: string, error?: Error) {
    running.get(ended ?? '')?.(error);
    await nextTurn();
    return [...running.keys()];
  }
  return { read, runningAfter };
}

describe('the budget of reads', () => {
  it('runs what fits at once, and takes back what has ended', async () => {
    const { read, runningAfter } = scene();
    void [read('a1', 16 * MIB), read('a2', 16 * MIB), read('a3', 1000)];
    void [read('a4', 16 * MIB), read('a5', 16 * MIB)];
    expect(await runningAfter()).toEqual(['a1', 'a2', 'a3', 'a4']);
    await runningAfter('a1');
    void read('a6', 15 * MIB);
    expect(await runningAfter()).toEqual(['a2', 'a3', 'a4', 'a6']);
  });

  it("leaves room for another tenant's large read", async () => {
    const { read, runningAfter } = scene();
    for (let n = 0; n < 40; n++) void read(`a${n}`, MIB);
    void read('b1', 4 * MIB);
    expect(await runningAfter()).toContain('b1');
  });

  it('serves the rest one at a time, tenants in turn, past one that fails', async () => {
    const { read, runningAfter } = scene();
    const results = Promise.allSettled(['a1', 'a2', 'a3', 'b1'].map((n) => read(n, 60 * MIB)));
    expect(await runningAfter()).toEqual(['a1']);
    expect(await runningAfter('a1', new Error('lost'))).toEqual(['a2']);
    expect(await runningAfter('a2')).toEqual(['b1']);
    expect(await runningAfter('b1')).toEqual(['a3']);
    await runningAfter('a3');
    expect(await results).toMatchObject([
      { reason: { message: 'lost' } },
      ...['a2', 'a3', 'b1'].map((value) => ({ value })),
    ]);
  });
});
