import { CheckoutScenario } from './checkout/checkout-scenario.js';
import { CmsScenario } from './cms-scenario.js';
import type { Scenario } from './scenario.js';

export interface Run {
  readonly title: string;
  readonly scenario: () => Scenario;
  /** A control lacks a safeguard, and passes only if the checks notice. */
  readonly mustFind?: string;
  readonly atMost?: { writes: number; faults: number };
}

const ENOUGH_FOR_A_CONTROL = { writes: 2000, faults: 20 };

export const RUNS: Record<string, Run> = {
  ledger: {
    title: 'The CMS, with the ledger and a subscriber that fails and hangs',
    scenario: () => new CmsScenario({ ledger: true, subscriber: true }),
  },
  control: {
    title: 'Control: the CMS with no ledger, so there must be duplicates',
    scenario: () => new CmsScenario({ ledger: false }),
    mustFind: 'duplicates',
  },
  'checkout-redis': {
    title: 'The checkout, with Redis',
    scenario: () => new CheckoutScenario({ store: 'redis' }),
  },
  'checkout-database': {
    title: 'The checkout, with the database store',
    scenario: () => new CheckoutScenario({ store: 'database' }),
  },
  'no-steps': {
    title: 'Control: the checkout in one transaction, so there must be charges for no order',
    scenario: () => new CheckoutScenario({ store: 'redis', without: 'steps' }),
    mustFind: 'strayCharges',
    atMost: ENOUGH_FOR_A_CONTROL,
  },
  'no-outbox': {
    title: 'Control: the checkout mails by itself, so there must be mails from rolled-back work',
    scenario: () => new CheckoutScenario({ store: 'redis', without: 'outbox' }),
    mustFind: 'strayMails',
    atMost: ENOUGH_FOR_A_CONTROL,
  },
};
