import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { standingCharges } from '../../chaos/checkout/books.js';
import { listen } from '../../chaos/checkout/checkout-scenario.js';
import { ApiClient, ok } from '../../support/api-client.js';
import { freePort } from '../../support/network.js';
import { queryPostgres } from '../../support/postgres-server.js';
import { Gate } from '../../support/waiting.js';
import { kill, untilListening, type Project, type Running } from './project.js';

export const STOCK = 5;
const OPERATOR_TOKEN = 'a-token-of-the-test';

export type GatedShop = Awaited<ReturnType<GatedShops['start']>>;

/**
 * Replicas of the installed checkout example on one database, which stop at the test's gates. Each
 * checkout has a name, which is its customer's, its product's and part of its key.
 */
export class GatedShops {
  /** Each point that a checkout has come to, after its name. */
  private readonly passed: string[] = [];
  private readonly gates = new Map<string, Gate>();
  private readonly standIns = new StandIns();
  private readonly processes: Running[] = [];
  private readonly gateServer = createServer(async (request, response) => {
    const point = await text(request);
    const gate = this.gates.get(point);
    this.gates.delete(point);
    this.passed.push(point);
    await gate?.pass();
    response.end();
  });
  private env!: Record<string, string>;

  static async open(project: Project, databaseUrl: string, redisUrl: string) {
    const shops = new GatedShops(project);
    await once(shops.gateServer.listen(0, '127.0.0.1'), 'listening');
    shops.env = {
      DATABASE_URL: databaseUrl,
      REDIS_URL: redisUrl,
      IDEMPOTENCY_STORE: 'redis',
      IDEMPOTENCY_LOCK_TTL: '2s',
      OPERATOR_TOKEN,
      STAND_INS_URL: await listen(shops.standIns),
      GATES_URL: `http://127.0.0.1:${(shops.gateServer.address() as AddressInfo).port}`,
    };
    return shops;
  }

  private constructor(private readonly project: Project) {}

  /** `folder` has the built example, and `gated.mjs`. */
  async start(folder = 'dist') {
    const port = await freePort();
    const child = this.project.start(`${folder}/gated.mjs`, { ...this.env, PORT: String(port) });
    this.processes.push(child);
    await untilListening(child, port);
    const url = `http://127.0.0.1:${port}`;
    const client = new ApiClient({ adminUrl: url, apiUrl: url });
    const operator = client.withToken(OPERATOR_TOKEN);
    const listed = async (name: string) => {
      const page = await ok(operator.get('/admin/ops/workflows?limit=100'));
      return page.data.find(({ key }: { key: string }) => key === keyOf(name));
    };
    return {
      child,
      client,
      listed,
      checkOut: (name: string, card = 'good') => {
        const cart = { email: `${name}@example.com`, item: name, card };
        return client.post('/checkout', cart, { key: keyOf(name) });
      },
      act: async (action: 'resume' | 'cancel', name: string) =>
        (await operator.post(`/admin/ops/workflows/${(await listed(name)).id}/${action}`)).status,
    };
  }

  /** Starts a checkout, and resolves once it waits at this point. */
  async park(shop: GatedShop, name: string, point: string, card?: string) {
    await this.query(`insert into products values ($1, 1900, ${STOCK})`, name);
    const gate = this.gate(name, point);
    const answer = shop.checkOut(name, card).catch(() => undefined);
    const early = await Promise.race([gate.reached.then(() => 'parked'), answer]);
    if (early !== 'parked') throw new Error(`${name} ended early: ${JSON.stringify(early)}`);
    return { answer, open: gate.open };
  }

  /** Holds the next attempt that comes to this point. */
  gate(name: string, point: string) {
    const gate = new Gate();
    this.gates.set(`${name} ${point}`, gate);
    return gate;
  }

  timesAt(name: string, point: string) {
    return this.passed.filter((one) => one === `${name} ${point}`).length;
  }

  /** All that a checkout has done, read behind the shops' backs. */
  async effectsOf(name: string) {
    const orders = await this.query('select id, status from orders where item = $1', name);
    const [{ stock }] = await this.query('select stock from products where item = $1', name);
    const count = (records: Iterable<Record<string, unknown>>) =>
      [...records].filter(({ orderId }) => orders.some(({ id }) => id === orderId)).length;
    const { charges, refunds, mails } = this.standIns;
    return {
      orders: orders.map(({ status }) => status),
      stock,
      charges: count(charges.done.values()),
      standing: count(standingCharges(this.standIns)),
      refunds: count(refunds.done.values()),
      mails: count(mails.done.values()),
    };
  }

  /** Waits for the transaction that has written this checkout's order to end. */
  async untilUnlocked(name: string) {
    await this.query('select from orders where item = $1 for update', name);
  }

  /** Unfinished workflows, and messages that wait. */
  leftOver() {
    return this.query('select topic, error from onceward_ledger.outbox');
  }

  async close() {
    await Promise.all(this.processes.map(kill));
    for (const server of [this.gateServer, this.standIns.server]) {
      server.close();
      server.closeAllConnections();
    }
  }

  private query(sql: string, ...values: unknown[]) {
    return queryPostgres(this.env.DATABASE_URL!, sql, values);
  }
}

const keyOf = (name: string) => `a-key-long-enough-for-${name}`;
