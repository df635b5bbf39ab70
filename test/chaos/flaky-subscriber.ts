import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiClient } from '../support/api-client.js';
import type { TestDatabase } from '../support/test-database.js';
import { DocumentedReceiver } from '../webhooks/documented-receiver.js';
import { Subscriber } from '../webhooks/subscriber.js';
import { compareEvents, type Version } from './comparison.js';
import { Random } from './random.js';

/** Longer than any wait between two attempts of so short a run. */
const GIVE_UP_AFTER_QUIET_MS = 180_000;

/** The docs' receiver, behind a front that fails, loses answers and hangs at random. */
export class FlakySubscriber {
  private readonly mishaps = { failed: 0, lost: 0, hung: 0 };
  private readonly random = new Random('subscriber');
  private front?: Subscriber;
  private receiver?: DocumentedReceiver;

  async start(admin: ApiClient, ownDatabase: TestDatabase) {
    const front = (this.front = await Subscriber.start());
    const { secret } = await front.subscribe(admin);
    const receiver = (this.receiver = await DocumentedReceiver.start(ownDatabase, secret));
    front.answer = async (response, request) => {
      const roll = this.random.between(1, 300);
      if (roll <= 10) {
        this.mishaps.failed++;
        return response.writeHead(500).end();
      }
      const answer = await receiver.forward(request).catch(() => undefined);
      if (roll === 300) return this.mishaps.hung++;
      if (answer && roll > 20) return response.writeHead(answer.status).end();
      this.mishaps.lost++;
      return response.destroy();
    };
  }

  async stop() {
    this.front?.stop();
    await this.receiver?.stop();
  }

  async inspect(database: TestDatabase, versions: Version[]) {
    const undelivered = await this.drain(database);
    const received = this.front!.requests.map(({ body }) => body);
    const { failed, lost, hung } = this.mishaps;
    return {
      findings: {
        ...compareEvents(versions, received, await this.receiver!.actedOn()),
        undelivered,
      },
      figures: {
        'Webhook requests': received.length,
        'Of them failed': failed,
        'Of them with a lost answer': lost,
        'Of them hung': hung,
      },
    };
  }

  /** Waits for as long as deliveries are being made, and gives those that are left. */
  private async drain(database: TestDatabase): Promise<string[]> {
    for (let fewest = Infinity, movedAt = Date.now(); ; await sleep(500)) {
      const left = await database.query(
        `select id from webhook_deliveries where state <> 'delivered'`,
      );
      if (left.length < fewest) [fewest, movedAt] = [left.length, Date.now()];
      if (fewest === 0 || Date.now() - movedAt > GIVE_UP_AFTER_QUIET_MS)
        return left.map(({ id }) => id);
    }
  }
}
