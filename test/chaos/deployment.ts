import { ok, type ApiClient } from '../support/api-client.js';
import { CmsProcess } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { DatabaseHost, type TestDatabase } from '../support/test-database.js';

export const LOCK_TTL_MS = 1000;

const REPLICAS = 3;
const ACCOUNTS = 20;
const WITHOUT_LEDGER = ['--import', new URL('without-ledger.mjs', import.meta.url).href];

/** Three replicas of the built server, on one PostgreSQL and one Redis. */
export class Deployment {
  readonly replicas: CmsProcess[] = [];
  /** Entries that many clients update, so that a paused replica holds locks that others need. */
  readonly accounts: string[] = [];
  redis!: RedisServer;
  database!: TestDatabase;
  root!: ApiClient;
  private host?: DatabaseHost;

  async start({ ledger }: { ledger: boolean }) {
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
    };
    while (this.replicas.length < REPLICAS) {
      this.replicas.push(await CmsProcess.launch({ env, nodeArgs: ledger ? [] : WITHOUT_LEDGER }));
    }
    await Promise.all(this.replicas.map((replica) => replica.ready()));
    this.root = await this.replicas[0]!.setUp();
    await this.defineContent();
  }

  async stop() {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
    await Promise.all([this.redis?.stop(), this.host?.stop()]);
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
