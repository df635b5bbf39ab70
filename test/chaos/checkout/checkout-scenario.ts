import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { PostgresServer, queryPostgres } from '../../support/postgres-server.js';
import { RedisServer } from '../../support/redis-server.js';
import { eventually, Gate } from '../../support/waiting.js';
import type { Answers } from '../comparison.js';
import type { FaultKind } from '../faults.js';
import type { Random } from '../random.js';
import { LOCK_TTL_MS, REPLICAS, type Scenario } from '../scenario.js';
import { compareBooks } from './books.js';
import { buildShop, Shop, type Edits } from './shop.js';

const DRAIN_WITHIN_MS = 120_000;

/** The controls: the example as one would write it without each feature. */
const WITHOUT: Record<'steps' | 'outbox', Edits> = {
  steps: [
    [', steps: true', ''],
    ["this.once.step('reserve', ", '((work) => work())('],
    ["this.once.call('charge', ", '((work) => work(order.id))('],
    ["this.once.step('confirm', ", '((work) => work())('],
  ],
  outbox: [
    ['import { CartPipe', "import { Mailer } from './mailer.js';\nimport { CartPipe"],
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
  redis?: RedisServer;
  postgres!: PostgresServer;
  private readonly standIns = new StandIns();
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
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    await Promise.all([this.redis?.stop(), this.postgres?.stop()]);
    this.standIns.server.close();
    this.build?.stop();
  }

  writeFor(key: string, random: Random) {
    return (signal: AbortSignal) => random.pick(this.replicas).checkOut(key, signal);
  }

  /** The example has no filter that would make 503 of its own failed queries. */
  isUnavailable(status: number) {
    return status === 500 || status === 503;
  }

  /** Each fault falls while a charge and a mail are done but not yet answered. */
  async time(fault: () => Promise<void>, signal: AbortSignal) {
    const gates = [this.standIns.charges, this.standIns.mails].map((standIn) => {
      const gate = new Gate();
      standIn.beforeAnswer = () => {
        standIn.beforeAnswer = undefined;
        return gate.pass();
      };
      return gate;
    });
    try {
      await Promise.race([Promise.all(gates.map((gate) => gate.reached)), once(signal, 'abort')]);
      await fault();
    } finally {
      for (const gate of gates) gate.open();
    }
  }

  async inspect(answers: Answers) {
    const query = (sql: string) => queryPostgres(this.databaseUrl, sql);
    const idsIn = async (table: string, id = 'id') =>
      (await query(`select ${id} from onceward_ledger.${table}`)).map((row) => row[id] as string);
    await eventually(async () => {
      if ((await idsIn('outbox')).length > 0) throw new Error('Messages are waiting');
    }, DRAIN_WITHIN_MS).catch(() => undefined);

    const left = [idsIn('outbox'), idsIn('outbox_dead'), idsIn('outbox_groups', 'name')];
    const { charges, mails } = this.standIns;
    return {
      findings: {
        ...compareBooks(answers, await query('select * from orders'), this.standIns),
        leftInOutbox: (await Promise.all(left)).flat(),
      },
      figures: {
        Charges: charges.done.size,
        'Calls to charge': charges.calls.length,
        Mails: mails.done.size,
        'Calls to mail': mails.calls.length,
      },
    };
  }
}

/** Starts the stand-ins on a free loopback port, and gives their URL. */
export async function listen({ server }: StandIns) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
