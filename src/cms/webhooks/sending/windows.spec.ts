import { afterEach, expect, it, jest } from '@jest/globals';
import type { Outcome } from './sender.js';
import { Windows } from './windows.js';

afterEach(() => jest.restoreAllMocks());

/** Starts attempts until the window is full, and gives the ways to end them. */
function fill(windows: Windows, id: string) {
  const enders: ((timedOut: boolean) => Promise<unknown>)[] = [];
  for (let before = -1; before < enders.length;) {
    before = enders.length;
    const send = () =>
      new Promise<Outcome>((resolve) =>
        enders.push((timedOut) => {
          resolve({ status: null, error: null, timedOut });
          return attempt;
        }),
      );
    const attempt: Promise<unknown> = windows.within(id, async () => ({
      outcome: await windows.ask(id, send),
    }));
  }
  return enders;
}

it('widens with answers, narrows at a time-out, and keeps subscribers apart', async () => {
  const windows = new Windows();
  const sizes = [];
  for (const timedOut of [false, false, false, false, true, false]) {
    const enders = fill(windows, 'a');
    sizes.push(enders.length);
    for (const end of enders) await end(timedOut);
  }

  expect(sizes).toEqual([8, 16, 32, 64, 64, 4]);
  fill(windows, 'a');
  expect(fill(windows, 'b')).toHaveLength(8);
});

it('takes in a backlog at the pace that its subscriber answers', async () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const windows = new Windows();
  const intakes = [windows.intake('a')];
  for (const timedOut of [true, false, true]) {
    const enders = fill(windows, 'a');
    clock.mockReturnValue(performance.now() + 10_000);
    intakes.push(windows.intake('a'));
    for (const end of enders) await end(timedOut);
    intakes.push(windows.intake('a'));
  }

  expect(intakes).toEqual([8, 0, 4, 0, 8, 0, 4]);

  for (let round = 0; round < 4; round++) for (const end of fill(windows, 'a')) await end(false);
  expect(windows.intake('a')).toBeGreaterThan(1000);
});

it('gives a backlog turns, and long waits while its subscriber is silent', async () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const windows = new Windows();
  const first = fill(windows, 'a');
  const turns = Array.from({ length: 800 }, () => windows.waitMs('a'));
  expect([turns[0], turns.at(-1)]).toEqual([23, 2020]);

  clock.mockReturnValue(60_000);
  for (const end of first) await end(true);
  const [probe] = fill(windows, 'a');
  expect(windows.waitMs('a')).toBeGreaterThanOrEqual(70_000);

  await probe!(false);
  expect(windows.isStalled('a')).toBe(false);
});

it("doesn't take a slow database for a silent subscriber", async () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const windows = new Windows();
  const answer = () => windows.ask('a', () => Promise.resolve({ status: 204, error: null }));
  const query = () => new Promise<never>(() => undefined);
  for (let pair = 0; pair < 4; pair++) {
    void windows.within('a', query);
    void windows.within('a', () => answer().then(query));
  }
  expect(await windows.within('a', () => Promise.resolve({}))).toBeUndefined();

  clock.mockReturnValue(5_000);
  expect([windows.isStalled('a'), windows.waitMs('a')]).toEqual([false, 23]);
});
