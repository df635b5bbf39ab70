import { describe, expect, it } from '@jest/globals';
import { runChaos } from '../run.js';
import { RUNS } from '../runs.js';

const PLAN = { seed: 'short', writes: 300, faults: 4, limitMs: 240_000 };
const VERY_SHORT = { ...PLAN, writes: 100, faults: 3 };
const TEST_MS = 2 * PLAN.limitMs;

describe('the checkout under faults', () => {
  it.each([
    ['checkout-redis', PLAN],
    ['checkout-database', PLAN],
    ['checkout-mysql', VERY_SHORT],
    ['checkout-mongodb', VERY_SHORT],
  ])(
    'ends each checkout with one order, charge and mail, or undoes it: %s',
    async (name, plan) => {
      const scenario = RUNS[name]!.scenario();
      const { finished, faults, findings, figures } = await runChaos(scenario, plan);

      expect(finished).toBe(true);
      expect(Object.keys(faults).sort()).toEqual([...scenario.faultKinds].sort());
      expect(Object.entries(findings).filter(([, found]) => found.length > 0)).toEqual([]);
      for (const name of ['Paid', 'Declined', 'Refunded']) expect(figures[name]).toBeGreaterThan(0);
    },
    TEST_MS,
  );
});
