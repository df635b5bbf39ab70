import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { PostgresServer, queryPostgres } from '../../support/postgres-server.js';
import { RedisServer } from '../../support/redis-server.js';
import { eventually, Gate } from '../../support/waiting.js';
import type { Answers } from '../comparison.js';
import type { FaultKind } from '../faults.js';
import type { Random } from '../random.js';
import { LOCK_TTL_MS, REPLICAS, type Scenario } from '../scenario.js';
import { compareBooks, countBooks, type Card } from './books.js';
import { buildShop, Shop, type Edits } from './shop.js';

const DRAIN_WITHIN_MS = 120_000;
/** Few enough that checkouts meet on a product's row, and enough that a pause doesn't stop them all. */
const PRODUCTS = 100;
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
  readonly without?: keyof typeof WITHOUT;
}

/** Three replicas of `examples/checkout`, with its stand-ins in this process. */
export class CheckoutScenario implements Scenario {
  readonly replicas: Shop[] = [];
  readonly faultKinds: FaultKind[] = ['kill', 'pause', 'crash'];
  readonly givesUpOneIn = 3;
  redis?: RedisServer;
  postgres!: PostgresServer;
  private readonly standIns = new StandIns();
  private readonly cards = new Map<string, Card>();
  private build?: ReturnType<typeof buildShop>;
  private databaseUrl!: string;

  constructor(private readonly options: CheckoutOptions) {
    if (options.store === 'redis') this.faultKinds.push('wipe');
  }

  async start() {
    const { store, without } = this.options;
    this.build = buildShop(without && WITHOUT[without]);
    if (store === 'redis') this.redis = await RedisServer.start();
    this.postgres = await PostgresServer.start();
    this.databaseUrl = await this.postgres.createDatabase();
    const env = {
      DATABASE_URL: this.databaseUrl,
      STAND_INS_URL: await listen(this.standIns),
      IDEMPOTENCY_STORE: store,
      IDEMPOTENCY_LOCK_TTL: `${LOCK_TTL_MS}ms`,
      ...(this.redis && { REDIS_URL: this.redis.url }),
    };
    while (this.replicas.length < REPLICAS)
      this.replicas.push(await Shop.at(this.build.folder, env));
    await Promise.all(this.replicas.map((replica) => replica.restart()));
    await this.query(
      `insert into products select 'item-' || n, 1900, ${STOCK} from generate_series(1, ${PRODUCTS}) n`,
    );
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    await Promise.all([this.redis?.stop(), this.postgres?.stop()]);
    this.standIns.server.close();
    this.build?.stop();
  }

  writeFor(key: string, random: Random) {
    const roll = this.hasBadCards ? random.between(1, 20) : 20;
    const card = roll <= 2 ? 'declined' : roll === 3 ? 'stolen' : 'good';
    const cart = { item: `item-${random.between(1, PRODUCTS)}`, card };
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
    const idsIn = async (rows: string, id = 'id') =>
      (await this.query(`select ${id} from onceward_ledger.${rows}`)).map((row) => `${row[id]}`);
    // A checkout whose client has hung up may not have written its first row yet.
    await sleep(3 * LOCK_TTL_MS);
    await eventually(async () => {
      const coming = await idsIn(`outbox where topic <> 'onceward:steps' and due_at is not null`);
      if (coming.length > 0) throw new Error('Workflows or messages are waiting');
    }, DRAIN_WITHIN_MS).catch(() => undefined);

    const { cards, standIns } = this;
    const orders = await this.query('select * from orders');
    const products = await this.query(
      `select item, ${STOCK} - stock as taken from products where item like 'item-%'`,
    );
    const left = [
      idsIn(`outbox where topic not like 'onceward:%'`),
      idsIn('outbox_dead'),
      idsIn('outbox_groups', 'name'),
    ];
    return {
      findings: {
        ...compareBooks({ cards, answers, orders, products, standIns }),
        unfinished: await idsIn(`outbox where topic like 'onceward:%'`),
        keptForEver: await idsIn(`receipts where expires_at > '9000-01-01'`, 'idempotency_key'),
        leftInOutbox: (await Promise.all(left)).flat(),
      },
      figures: countBooks({ answers, orders, standIns }),
    };
  }

  /** The other controls would break their promise at a bad card, with no fault at all. */
  private get hasBadCards() {
    return this.options.without === undefined || this.options.without === 'resuming';
  }

  private query(sql: string) {
    return queryPostgres(this.databaseUrl, sql);
  }
}

/** Starts the stand-ins on a free loopback port, and gives their URL. */
export async function listen({ server }: StandIns) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
