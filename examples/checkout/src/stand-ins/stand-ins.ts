import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';

type Fields = Record<string, unknown>;

/** A service that acts once for each key, and records every call. */
export class StandIn {
  readonly calls: Fields[] = [];
  /** What it has done, by key. */
  readonly done = new Map<string, Fields>();
  /** Runs after it has acted and before it answers. */
  beforeAnswer?: (call: Fields) => unknown;

  /** `act` gives what the service adds to its answer. */
  constructor(private readonly act: (body: Fields) => Fields = () => ({})) {}

  async take(key: string, body: Fields): Promise<Fields> {
    const call = { ...body, key };
    const result = this.done.get(key) ?? { ...body, ...this.act(body), id: randomUUID() };
    this.calls.push(call);
    this.done.set(key, result);
    await this.beforeAnswer?.(call);
    return result;
  }
}

/**
 * A payment provider at `/charges` and `/refunds`, and a mail server at `/mails`. A `GET` shows
 * their records. The card `declined` is declined, and `stolen` is charged with a high risk.
 */
export class StandIns {
  /** A refund closes its order, so that a charge which arrives after it is declined. */
  private readonly closedOrders = new Set<unknown>();
  readonly charges = new StandIn(({ orderId, card }) => ({
    status: card === 'declined' || this.closedOrders.has(orderId) ? 'declined' : 'approved',
    risk: card === 'stolen' ? 'high' : 'normal',
  }));
  readonly refunds = new StandIn(({ orderId }) => {
    this.closedOrders.add(orderId);
    const charges = [...this.charges.done.values()];
    const refunded = charges.filter((one) => one.orderId === orderId && one.status === 'approved');
    return { chargeIds: refunded.map(({ id }) => id) };
  });
  readonly mails = new StandIn();
  readonly server = createServer((request, response) => {
    void this.answer(request)
      .catch((error: Error): [number, object] => [400, { error: error.message }])
      .then(([status, body]) => {
        response.writeHead(status, { 'Content-Type': 'application/json' });
        response.end(JSON.stringify(body));
      });
  });

  private async answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    const { url, method, headers } = request;
    const name = (['charges', 'refunds', 'mails'] as const).find((one) => url === `/${one}`);
    if (!name) return [404, { error: 'Try /charges, /refunds or /mails' }];
    const service = this[name];
    if (method === 'GET') return [200, { done: [...service.done.values()], calls: service.calls }];
    const key = headers['idempotency-key'];
    if (typeof key !== 'string') return [400, { error: 'Idempotency-Key is missing' }];
    return [201, await service.take(key, (await json(request)) as Fields)];
  }
}
