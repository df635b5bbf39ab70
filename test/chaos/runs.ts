import { CheckoutScenario } from './checkout/checkout-scenario.js';
import { MongoShopDatabase } from './checkout/mongo-database.js';
import { MySqlShopDatabase } from './checkout/mysql-database.js';
import { CmsScenario } from './cms-scenario.js';
import type { Scenario } from './scenario.js';

export interface Run {
  readonly title: string;
  readonly scenario: () => Scenario;
  /** A control lacks a safeguard, and passes only if the checks notice. */
  readonly mustFind?: string;
  /** The figures that must be above 0, or the run has not met what it is there for. */
  readonly mustCount?: readonly string[];
  readonly atMost?: { writes: number; faults: number };
}

const ENOUGH_FOR_A_CONTROL = { writes: 2000, faults: 20 };
const UNDONE_AND_ABANDONED = ['Declined', 'Refunded', 'Ended with no client'];

export const RUNS: Record<string, Run> = {
  ledger: {
    title: 'The CMS, with the ledger and a subscriber that fails and hangs',
    scenario: () => new CmsScenario({ ledger: true, subscriber: true }),
  },
  control: {
    title: 'Control: the CMS with no ledger, so there must be duplicates',
    scenario: () => new CmsScenario({ ledger: false }),
    mustFind: 'duplicates',
    atMost: ENOUGH_FOR_A_CONTROL,
  },
  'checkout-redis': {
    title: 'The checkout, with Redis',
    scenario: () => new CheckoutScenario({ store: 'redis' }),
    mustCount: UNDONE_AND_ABANDONED,
  },
  'checkout-database': {
    title: 'The checkout, with the database store',
    scenario: () => new CheckoutScenario({ store: 'database' }),
    mustCount: UNDONE_AND_ABANDONED,
  },
  'checkout-mysql': {
    title: 'The checkout on MySQL, with the database store',
    scenario: () => new CheckoutScenario({ store: 'database', database: new MySqlShopDatabase() }),
    mustCount: UNDONE_AND_ABANDONED,
    atMost: { writes: 5000, faults: 50 },
  },
  'checkout-mongodb': {
    title: 'The checkout on MongoDB, with the database store',
    scenario: () => new CheckoutScenario({ store: 'database', database: new MongoShopDatabase() }),
    mustCount: UNDONE_AND_ABANDONED,
    atMost: { writes: 5000, faults: 50 },
  },
  'no-resuming': {
    title: 'Control: the checkout goes on only at a retry, so there must be stranded orders',
    scenario: () => new CheckoutScenario({ store: 'redis', without: 'resuming' }),
    mustFind: 'stranded',
    atMost: ENOUGH_FOR_A_CONTROL,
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
