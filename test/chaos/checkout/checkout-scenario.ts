import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { RedisServer } from '../../support/redis-server.js';
import { eventually, Gate } from '../../support/waiting.js';
import type { Answers } from '../comparison.js';
import type { FaultKind } from '../faults.js';
import type { Random } from '../random.js';
import { LOCK_TTL_MS, REPLICAS, type Scenario } from '../scenario.js';
import { compareBooks, countBooks, type Card } from './books.js';
import { PostgresShopDatabase } from './postgres-database.js';
import type { ShopDatabase } from './shop-database.js';
import { buildShop, Shop, type Edits } from './shop.js';

const DRAIN_WITHIN_MS = 120_000;
/** Few enough that checkouts meet on a product's row, and enough that a pause doesn't stop them all. */
const ITEMS = Array.from({ length: 100 }, (_, index) => `item-${index + 1}`);
const STOCK = 1_000_000;

/** The controls: the example as one would write it without each feature. */
const WITHOUT: Record<'resuming' | 'steps' | 'outbox', Edits> = {
  resuming: [
    ["@Workflow('checkout')", ''],
    ['guests: true', 'guests: true, steps: true'],
  ],
  steps: [
    ["@Workflow('checkout')", ''],
    ["this.once.step('reserve', ", '((work) => work())('],
    ["this.once.call('charge', ", '((work) => work(order.id))('],
    ["this.once.step('confirm', ", '((work) => work())('],
  ],
  outbox: [
    ['import { Outbox }', "import { Mailer } from './mailer.js';\nimport { Outbox }"],
    [
      "this.outbox.add('mail.receipt', paid, { group: paid.email })",
      'new Mailer().sendReceipt({ id: String(paid.invoice), payload: paid })',
    ],
  ],
};

export interface CheckoutOptions {
  readonly store: 'redis' | 'database';
  /** By default, PostgreSQL. */
  readonly database?: ShopDatabase;
  readonly without?: keyof typeof WITHOUT;
}

/** Three replicas of `examples/checkout`, with its stand-ins in this process. */
export class CheckoutScenario implements Scenario {
  readonly replicas: Shop[] = [];
  readonly faultKinds: FaultKind[] = ['kill', 'pause', 'crash'];
  readonly givesUpOneIn = 3;
  redis?: RedisServer;
  private readonly database: ShopDatabase;
  private readonly standIns = new StandIns();
  private readonly cards = new Map<string, Card>();
  private build?: ReturnType<typeof buildShop>;

  constructor(private readonly options: CheckoutOptions) {
    this.database = options.database ?? new PostgresShopDatabase();
    if (options.store === 'redis') this.faultKinds.push('wipe');
  }

  async start() {
    const { store, without } = this.options;
    const { edits = [], files } = this.database;
    this.build = buildShop([...edits, ...(without ? WITHOUT[without] : [])], files);
    if (store === 'redis') this.redis = await RedisServer.start();
    const env = {
      DATABASE_URL: await this.database.start(),
      STAND_INS_URL: await listen(this.standIns),
      IDEMPOTENCY_STORE: store,
      IDEMPOTENCY_LOCK_TTL: `${LOCK_TTL_MS}ms`,
      ...(this.redis && { REDIS_URL: this.redis.url }),
    };
    while (this.replicas.length < REPLICAS)
      this.replicas.push(await Shop.at(this.build.folder, env));
    await Promise.all(this.replicas.map((replica) => replica.restart()));
    await this.database.addProducts(ITEMS, 1900, STOCK);
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    await Promise.all([this.redis?.stop(), this.database.stop()]);
    this.standIns.server.close();
    this.build?.stop();
  }

  restartDatabase() {
    return this.database.restart();
  }

  writeFor(key: string, random: Random) {
    const roll = this.hasBadCards ? random.between(1, 20) : 20;
    const card = roll <= 2 ? 'declined' : roll === 3 ? 'stolen' : 'good';
    const cart = { item: random.pick(ITEMS), card };
    this.cards.set(key, card);
    return (signal: AbortSignal) => random.pick(this.replicas).checkOut(key, cart, signal);
  }

  /** The example has no filter that would make 503 of its own failed queries. */
  isUnavailable(status: number) {
    return status === 500 || status === 503;
  }

  /**
   * Each fault falls while a refund, a mail and a charge are done but not yet answered. The refund
   * and the charge are then answered with an error, so the shop doesn't learn what they did.
   */
  async time(fault: () => Promise<void>, signal: AbortSignal) {
    const { refunds, mails, charges } = this.standIns;
    const gates: Gate[] = [];
    try {
      // The rarest comes first, so that the others are not held for long.
      for (const standIn of [...(this.hasBadCards ? [refunds] : []), mails, charges]) {
        const gate = new Gate();
        gates.push(gate);
        standIn.beforeAnswer = async () => {
          standIn.beforeAnswer = undefined;
          await gate.pass();
          if (standIn !== mails) throw new Error('The answer was lost');
        };
        signal.throwIfAborted();
        await Promise.race([gate.reached, once(signal, 'abort')]);
      }
      await fault();
    } finally {
      for (const gate of gates) gate.open();
    }
  }

  async inspect(answers: Answers) {
    const { cards, standIns, database } = this;
    // A checkout whose client has hung up may not have written its first row yet.
    await sleep(3 * LOCK_TTL_MS);
    await eventually(async () => {
      const { outbox } = await database.ledgerRows();
      if (outbox.some(({ topic, due }) => due && topic !== 'onceward:steps')) {
        throw new Error('Workflows or messages are waiting');
      }
    }, DRAIN_WITHIN_MS).catch(() => undefined);

    const orders = await database.orders();
    const products = (await database.products())
      .filter(({ item }) => ITEMS.includes(item))
      .map(({ item, stock }) => ({ item, taken: STOCK - stock }));
    const { outbox, leftOver, keptForEver } = await database.ledgerRows();
    const idsOf = (isWork: boolean) =>
      outbox.filter(({ topic }) => topic.startsWith('onceward:') === isWork).map(({ id }) => id);
    return {
      findings: {
        ...compareBooks({ cards, answers, orders, products, standIns }),
        unfinished: idsOf(true),
        keptForEver,
        leftInOutbox: [...idsOf(false), ...leftOver],
      },
      figures: countBooks({ answers, orders, standIns }),
    };
  }

  /** The other controls would break their promise at a bad card, with no fault at all. */
  private get hasBadCards() {
    return this.options.without === undefined || this.options.without === 'resuming';
  }
}

/** Starts the stand-ins on a free loopback port, and gives their URL. */
export async function listen({ server }: StandIns) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
