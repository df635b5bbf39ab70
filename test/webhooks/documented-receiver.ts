import { buildApplication, Shop } from '../chaos/checkout/shop.js';
import { codeWith } from '../package/support/pages.js';
import type { TestDatabase } from '../support/test-database.js';

/** The receiver of docs/cms/webhooks.md, run from the page's own text. */
export class DocumentedReceiver {
  private constructor(
    private readonly build: ReturnType<typeof buildApplication>,
    private readonly process: Shop,
    private readonly database: TestDatabase,
  ) {}

  static async start(database: TestDatabase, secret: string) {
    const build = buildApplication({
      'main.ts': codeWith('SignatureGuard', 'docs/cms/webhooks.md'),
    });
    const env = { DATABASE_URL: database.url, WEBHOOK_SECRET: secret };
    const receiver = new DocumentedReceiver(build, await Shop.at(build.folder, env), database);
    await receiver.restart().catch(async (error) => {
      await receiver.stop();
      throw error;
    });
    return receiver;
  }

  /** Passes on a request that a subscriber got. */
  forward({ text, headers }: { text: string; headers: object }) {
    const own = Object.entries(headers).filter(([name]) => /^(webhook|idempotency)-/.test(name));
    return this.process.client.post('/onceward', text, { headers: Object.fromEntries(own) });
  }

  /** The events that it has acted on, in that order. */
  async actedOn(): Promise<any[]> {
    const rows = await this.database.query('select event::text from changes order by position');
    return rows.map(({ event }) => JSON.parse(event));
  }

  restart() {
    return this.process.restart();
  }

  async stop() {
    await this.process.stop();
    this.build.stop();
  }
}
