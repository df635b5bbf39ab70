import { expect, it } from '@jest/globals';
import { CmsScenario } from './cms-scenario.js';
import { runChaos } from './run.js';

const PLAN = { seed: 'short', writes: 600, faults: 8, limitMs: 240_000 };
const TEST_MS = 2 * PLAN.limitMs;

it(
  'commits each write once, with one answer and one event, through kills, pauses and the loss of Redis',
  async () => {
    expect(await runChaos(new CmsScenario({ ledger: true, subscriber: true }), PLAN)).toMatchObject(
      {
        finished: true,
        faults: { kill: 2, pause: 2, wipe: 2, restart: 2 },
        findings: {
          duplicates: [],
          lost: [],
          severalAnswers: [],
          failed: [],
          held: [],
          missedEvents: [],
          strayEvents: [],
          actedTwice: [],
          outOfOrder: [],
          undelivered: [],
        },
      },
    );
  },
  TEST_MS,
);
