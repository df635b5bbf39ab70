import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { createProvider } from '../../../examples/shop/src/provider.js';
import { ok } from '../../support/api-client.js';
import { CmsProcess } from '../../support/cms-process.js';
import { eventually, Gate } from '../../support/waiting.js';
import { readPage } from '../support/pages.js';
import { ROOT, type Project } from '../support/project.js';

const EXAMPLE = 'examples/shop';

/** Builds examples/shop in a project that has the server installed as `name`, and kills it mid-checkout. */
export async function checkShopExample(project: Project, name: string) {
  project.copy(`${EXAMPLE}/tsconfig.json`, 'shop/tsconfig.json');
  for (const file of readdirSync(join(ROOT, EXAMPLE, 'src'))) {
    const source = readPage(`${EXAMPLE}/src/${file}`);
    project.write(`shop/src/${file}`, source.replaceAll("from 'onceward", `from '${name}`));
  }
  await project.tsc('-p', 'shop');

  const charging = new Gate();
  const provider = createProvider(() => charging.pass()).listen(0, '127.0.0.1');
  await once(provider, 'listening');
  const PAYMENTS_URL = `http://127.0.0.1:${(provider.address() as AddressInfo).port}`;
  const main = join(project.folder, 'shop/dist/main.js');
  const cms = await CmsProcess.start({ main, env: { PAYMENTS_URL, IDEMPOTENCY_LOCK_TTL: '3s' } });
  try {
    const root = await cms.setUp();
    for (const type of ['product', 'order']) {
      await ok(root.post('/api/admin/schemas', readPage(`${EXAMPLE}/types/${type}.json`)));
    }
    const add = (data: object) => root.post('/api/v1/content/product', { data });
    const lamp = { title: 'Lamp', price: 40, stock: 3 };
    expect((await add({ ...lamp, sale_price: 50 })).body.errors).toMatchObject([
      { field: 'sale_price' },
    ]);
    const { id } = await ok(add({ ...lamp, sale_price: 30 }));
    const stock = async () => (await ok(root.get(`/api/v1/content/product/${id}`))).data.stock;
    const orders = () => ok(root.get('/api/v1/content/order'));
    const customer = await cms.addUser(root, 'viewer');
    const pay = (key: string, cart = {}) =>
      customer.post(
        '/api/v1/checkout',
        { product: id, quantity: 2, card: 'good', ...cart },
        { key },
      );

    const cutOff = pay('cart').catch(() => 'cut off');
    await charging.reached;
    await cms.kill();
    expect(await cutOff).toBe('cut off');
    charging.open();
    await cms.restart();

    // Nobody retries until it has finished by itself.
    await eventually(async () => expect(await orders()).toHaveLength(1), 60_000);
    const [order] = await orders();
    const payments = await (await fetch(PAYMENTS_URL)).json();
    expect(payments).toMatchObject([{ path: '/charges', total: 60, id: order.data.charge }]);
    expect(await eventually(() => ok(pay('cart')))).toEqual({ id: order.id, total: 60 });
    expect(await stock()).toBe(1);

    expect((await pay('declined', { quantity: 1, card: 'declined' })).status).toBe(402);
    expect((await pay('too many')).status).toBe(422);
    expect((await pay('misspelt', { coupon: 'x' })).body.errors).toMatchObject([
      { field: 'coupon' },
    ]);
    expect([await stock(), await orders()]).toEqual([1, [order]]);
  } finally {
    await cms.stop();
    provider.close().closeAllConnections();
  }
}
