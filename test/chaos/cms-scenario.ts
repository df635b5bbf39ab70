import { setTimeout as sleep } from 'node:timers/promises';
import { ok, type ApiClient } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { DatabaseHost, type TestDatabase } from '../support/test-database.js';
import { TO_LOOPBACK } from '../webhooks/subscriber.js';
import { compare, readVersions, type Answers } from './comparison.js';
import { FlakySubscriber } from './flaky-subscriber.js';
import type { Random } from './random.js';
import { LOCK_TTL_MS, REPLICAS, type Scenario } from './scenario.js';

const ACCOUNTS = 20;
const WITHOUT_LEDGER = ['--import', new URL('without-ledger.mjs', import.meta.url).href];

/** Three replicas of the built server, on one PostgreSQL and one Redis. */
export class CmsScenario implements Scenario {
  readonly faultKinds = ['kill', 'pause', 'wipe', 'restart'] as const;
  readonly replicas: CmsProcess[] = [];
  /** Entries that many clients update, so that a paused replica holds locks that others need. */
  readonly accounts: string[] = [];
  redis!: RedisServer;
  database!: TestDatabase;
  root!: ApiClient;
  private host?: DatabaseHost;
  private subscriber?: FlakySubscriber;

  constructor(private readonly options: { ledger: boolean; subscriber?: boolean }) {}

  restartDatabase() {
    return this.host!.postgres!.restart();
  }

  async start() {
    const { ledger } = this.options;
    this.redis = await RedisServer.start();
    this.host = await DatabaseHost.start('postgres');
    this.database = await this.host.create();
    const env = {
      DATABASE_URL: this.database.url,
      REDIS_URL: this.redis.url,
      IDEMPOTENCY_AUTO_METHODS: 'POST,PUT',
      IDEMPOTENCY_LOCK_TTL: `${LOCK_TTL_MS}ms`,
      JWT_EXPIRY_SECS: '86400',
      LOG_LEVEL: 'error',
      ...TO_LOOPBACK,
    };
    while (this.replicas.length < REPLICAS) {
      this.replicas.push(await CmsProcess.launch({ env, nodeArgs: ledger ? [] : WITHOUT_LEDGER }));
    }
    await Promise.all(this.replicas.map((replica) => replica.ready()));
    this.root = await this.replicas[0]!.setUp();
    await this.defineContent();
    if (this.options.subscriber) this.subscriber = new FlakySubscriber();
    await this.subscriber?.start(this.root, await this.host.create());
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    await this.subscriber?.stop();
    await Promise.all([this.redis?.stop(), this.host?.stop()]);
  }

  writeFor(key: string, random: Random) {
    const roll = random.between(1, 10);
    const [method, path] =
      roll > 1
        ? ['POST', roll > 3 ? 'order' : 'invoice']
        : ['PUT', `account/${random.pick(this.accounts)}`];
    return (signal: AbortSignal) =>
      this.root
        .on(random.pick(this.replicas))
        .send(method, `/api/v1/content/${path}`, { data: { ref: key } }, { key, signal });
  }

  isUnavailable(status: number) {
    return status === 503;
  }

  async inspect(answers: Answers) {
    // The claims of killed replicas are given time to lapse.
    await sleep(3 * LOCK_TTL_MS);
    const held = await Promise.all(
      this.replicas.map(async (replica) => {
        const stats = await ok(this.root.on(replica).get('/api/admin/idempotency/stats'));
        return Array.from({ length: stats.in_flight }, () => `one seen by ${replica.adminUrl}`);
      }),
    );
    const versions = await readVersions(this.database);
    const webhooks = await this.subscriber?.inspect(this.database, versions);
    const findings = {
      ...compare(answers, versions),
      held: held.find((keys) => keys.length) ?? [],
      ...webhooks?.findings,
    };
    return { findings, figures: { ...webhooks?.figures } };
  }

  private async defineContent() {
    for (const name of ['order', 'invoice', 'account']) {
      const fields = [{ name: 'ref', field_type: 'text', unique: name === 'invoice' }];
      await ok(this.root.post('/api/admin/schemas', { name, fields }));
    }
    const items = Array.from({ length: ACCOUNTS }, () => ({}));
    const accounts = await ok(this.root.post('/api/v1/content/account/bulk', { items }));
    this.accounts.push(...accounts.map(({ id }: { id: string }) => id));
  }
}
