import { describe, expect, it } from '@jest/globals';
import { json, type Host } from '../support/host.js';
import { mutate } from './mutations.js';

const NOBODY = { authorization: '' };

/** The recipe for a queue job is in workers.ts. */
export function describeRecipes(host: Host) {
  describe("the docs' recipe", () => {
    const app = host.serve('recipes');

    it('for a webhook handles a signed event once, however it is redelivered', async () => {
      const request = app.request('/webhooks/payments');
      const deliver = (signature: string, attempt: number) => {
        const { headers, body } = json({ id: `evt_${request.key}`, orderId: request.key, attempt });
        const own = { 'idempotency-key': '', 'x-signature': signature };
        return request.send({ headers: { ...headers, ...NOBODY, ...own }, body });
      };
      expect((await deliver('forged', 1)).status).toBe(403);
      expect(await deliver('right', 1)).toMatchObject({ status: 200, replayed: 'false' });
      expect(await deliver('right', 2)).toMatchObject({ status: 200, replayed: 'true' });
      expect(await request.runs()).toBe(1);
    });

    it('for guest checkout places one order, and refuses a key that could be guessed', async () => {
      const request = app.request('/checkout');
      const { headers, body } = json({ cartId: request.key });
      const pay = (key: string) =>
        request.send({ headers: { ...headers, ...NOBODY, 'idempotency-key': key }, body });
      const first = await pay(request.key);
      expect(await pay(request.key)).toMatchObject({ status: 201, text: first.text });
      expect((await pay('x'.repeat(21))).headers['idempotency-error']).toBe('key_invalid');
      expect(await request.runs()).toBe(1);
    });

    it('for a large upload imports it once, and refuses another that differs at its end', async () => {
      const request = app.request('/imports');
      const headers = { 'content-type': 'text/csv' };
      const send = (last: string) =>
        request.send({ headers, body: `${request.key}\n${'a,b\n'.repeat(500_000)}${last}` });
      const first = await send('y');
      expect(first).toMatchObject({ status: 201, text: '{"rows":500001}' });
      expect(await send('y')).toMatchObject({ text: first.text, replayed: 'true' });
      expect((await send('z')).headers['idempotency-error']).toBe('parameters_mismatch');
      expect(await request.runs()).toBe(1);
    });

    it('for GraphQL places one order', async () => {
      const request = app.request('/graphql');
      const { placeOrder } = await mutate(request, 'placeOrder(cartId: $job) { id }');
      expect(await mutate(request, 'placeOrder(cartId: $job) { id placedAt }')).toEqual({
        placeOrder: { id: placeOrder.id, placedAt: expect.stringMatching(/^\d{4}-.*Z$/) },
      });
      expect(await request.runs()).toBe(1);
    });
  });
}
