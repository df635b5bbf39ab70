import { expect, it } from '@jest/globals';
import { CmsScenario } from './cms-scenario.js';
import { runChaos } from './run.js';
import { RUNS } from './runs.js';

const PLAN = { seed: 'short', writes: 600, faults: 8, limitMs: 240_000 };
const TEST_MS = 2 * PLAN.limitMs;

it(
  'finds duplicates in the CMS without the ledger',
  async () => {
    const { finished, findings } = await runChaos(new CmsScenario({ ledger: false }), PLAN);

    expect(finished).toBe(true);
    expect(findings.duplicates).not.toEqual([]);
    expect(findings.severalAnswers).not.toEqual([]);
  },
  TEST_MS,
);

it.each([
  // Only a fault that meets a client who gives up can strand an order.
  ['no-resuming', 8],
  ['no-steps', 4],
  ['no-outbox', 4],
])(
  "breaks the checkout's promise in the control: %s",
  async (name, faults) => {
    const { scenario, mustFind } = RUNS[name]!;
    const { finished, findings } = await runChaos(scenario(), { ...PLAN, writes: 100, faults });

    expect(finished).toBe(true);
    expect(findings[mustFind!]!.length).toBeGreaterThan(0);
  },
  TEST_MS,
);
