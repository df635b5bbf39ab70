import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { closedLoop, type Limit, type Operation } from '../load/closed-loop.js';
import { expectAnswer, requestText } from '../load/http.js';
import type { Workload } from '../options.js';
import { ORDER_ID_DIGITS, TOKEN } from '../server/protocol.js';
import type { OrdersApp } from './orders-app.js';
import { takeTurn, type Turn } from './turns.js';

export const CONNECTIONS = 32;

const ORDER_BYTES = 1024;
const ID_END = '{"id":"'.length + ORDER_ID_DIGITS;
const [BEFORE_REFERENCE = '', AFTER_REFERENCE = ''] = orderTemplate();

/** Sends one workload to one application, and checks each answer and how often the handler ran. */
export class OrdersLoad {
  private readonly replayedHeader: RegExp;
  private readonly answered: { request: string; body: string }[] = [];
  private replays = 0;

  constructor(
    readonly app: OrdersApp,
    readonly workload: Workload,
  ) {
    const name = app.form === 'peer' ? 'Idempotent-Replayed' : 'Idempotency-Replayed';
    this.replayedHeader = new RegExp(`\r\n${name}: true`, 'i');
  }

  /** Makes the keys that replays go through in turn. */
  async prepare(keys: number): Promise<this> {
    if (this.workload !== 'replay') return this;
    await closedLoop(
      this.app.pool,
      { connections: CONNECTIONS, count: keys },
      async (connection) => {
        this.answered.push(await this.create(connection));
      },
    );
    return this;
  }

  async run(limit: Partial<Limit>): Promise<Turn> {
    const { pool, probe, redis, form } = this.app;
    const isReplay = this.workload === 'replay';
    const operation = isReplay ? this.replay : this.create;
    const turn = await takeTurn(probe, redis, () =>
      closedLoop(pool, { connections: CONNECTIONS, ...limit }, operation),
    );
    const problem = `${form}, ${this.workload}: ${turn.count} requests ran the handler ${turn.runs} times`;
    assert(turn.runs === (isReplay ? 0 : turn.count), problem);
    return turn;
  }

  private readonly create: Operation<{ request: string; body: string }> = async (connection) => {
    const order = BEFORE_REFERENCE + randomUUID() + AFTER_REFERENCE;
    const key = this.workload === 'no-key' ? undefined : randomUUID();
    const request = requestText('POST', '/orders', { authorization: TOKEN, key, body: order });
    const answer = await connection.send(request);
    const { head, body } = answer;
    const isEcho = body.slice(ID_END) === order.slice(ID_END);
    expectAnswer(answer, 201, isEcho && !this.replayedHeader.test(head));
    return { request, body };
  };

  private readonly replay: Operation = async (connection) => {
    const first = this.answered[this.replays++ % this.answered.length];
    assert(first, 'There is no key to replay');
    const answer = await connection.send(first.request);
    // Powertools knows no HTTP, so it can't say that it replays.
    const saysSo = this.app.form === 'powertools' || this.replayedHeader.test(answer.head);
    expectAnswer(answer, 201, answer.body === first.body && saysSo);
  };
}

/** An order of exactly 1 KiB with the nesting of a real one, cut where its reference goes. */
function orderTemplate(): string[] {
  const order = {
    id: '0'.repeat(ORDER_ID_DIGITS),
    reference: randomUUID(),
    customer: { name: 'Example Trading', email: 'orders@example.com', newsletter: false },
    address: { street: '1 Example Street', city: 'Exampleton', zip: '10115', country: 'DE' },
    currency: 'EUR',
    items: Array.from({ length: 6 }, (_, line) => ({
      sku: `SKU-100${line}`,
      name: `Replacement part number ${line}`,
      quantity: line + 1,
      price: 19.5 + line,
    })),
    note: '',
  };
  const room = ORDER_BYTES - JSON.stringify(order).length;
  order.note = ''.padEnd(room, 'Leave it at the front desk. ');
  return JSON.stringify(order).split(order.reference);
}
