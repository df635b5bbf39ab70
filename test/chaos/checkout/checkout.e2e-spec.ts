import { describe, expect, it } from '@jest/globals';
import { runChaos } from '../run.js';
import { RUNS } from '../runs.js';

const PLAN = { seed: 'short', writes: 300, faults: 4, limitMs: 240_000 };
const TEST_MS = 2 * PLAN.limitMs;

describe('the checkout under faults', () => {
  it.each(['checkout-redis', 'checkout-database'])(
    'makes one order, one charge and one mail for each key: %s',
    async (name) => {
      const scenario = RUNS[name]!.scenario();
      const { finished, faults, findings, figures, writes } = await runChaos(scenario, PLAN);

      expect(finished).toBe(true);
      expect(Object.keys(faults).sort()).toEqual([...scenario.faultKinds].sort());
      expect(Object.entries(findings).filter(([, found]) => found.length > 0)).toEqual([]);
      expect(figures).toMatchObject({ Charges: writes, Mails: writes });
    },
    TEST_MS,
  );

  it.each(['no-steps', 'no-outbox'])(
    'breaks its promise in the control: %s',
    async (name) => {
      const { scenario, mustFind } = RUNS[name]!;
      const { finished, findings } = await runChaos(scenario(), { ...PLAN, writes: 100 });

      expect(finished).toBe(true);
      expect(findings[mustFind!]!.length).toBeGreaterThan(0);
    },
    TEST_MS,
  );
});
