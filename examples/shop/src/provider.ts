import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

type Payment = { path?: string; reference?: string; card?: string; approved?: boolean };

/** A stand-in for a payment provider. It acts once for each key, and a `GET` lists what it has done. */
export function createProvider(beforeResponse: () => Promise<unknown>) {
  const done = new Map<unknown, Payment>();
  const isRefunded = ({ reference }: Payment) =>
    [...done.values()].some((one) => one.path === '/refunds' && one.reference === reference);

  return createServer(async (request, response) => {
    if (request.method === 'GET') return response.end(JSON.stringify([...done.values()]));
    const key = request.headers['idempotency-key'];
    const body = (await json(request).catch(() => ({}))) as Payment;
    // A charge that arrives after its refund must not stand.
    const approved = body.card !== 'declined' && !isRefunded(body);
    const payment = done.get(key) ?? { ...body, path: request.url, id: randomUUID(), approved };
    done.set(key, payment);
    await beforeResponse();
    return response.end(JSON.stringify(payment));
  });
}
