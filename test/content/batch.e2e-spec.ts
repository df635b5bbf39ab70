import { describe, expect, it } from '@jest/globals';
import { ok, type SendOptions } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { WITH_GATES, closeGate } from './gate-files.js';
import {
  TestType,
  UNKNOWN_ID,
  auditedActions,
  belongsTo,
  editorKey,
  expectRefused,
  field,
  statusOf,
  times,
} from './support.js';

const BATCH = '/api/v1/batch';
const STOCK = field('stock', 'number', { validation: [{ rule: 'min', params: { min: 0 } }] });

const op = (name: string, { name: type }: TestType, id?: string, data?: object, more = {}) => ({
  op: name,
  type,
  id,
  data,
  ...more,
});
const create = (type: TestType, data: object) => op('create', type, undefined, data);

describe.each(inThisRun(ENGINES))('the batch on %s', (engine) => {
  const suite = useCms(engine, WITH_GATES);
  const batch = (operations: unknown, options?: SendOptions) =>
    suite.root.post(BATCH, { operations }, options);

  async function shop(stock = 10) {
    const products = await TestType.define(suite.root, [field('name'), STOCK]);
    const orders = await TestType.define(suite.root, [
      field('number', 'text', { unique: true }),
      belongsTo('product', products, { required: true, on_delete: 'cascade' }),
    ]);
    const product = await products.add({ name: 'lamp', stock });
    const take = op('increment', products, product, { stock: -1 });
    return {
      products,
      orders,
      product,
      take,
      order: (number: string) => create(orders, { number, product }),
    };
  }

  it('runs each kind of operation in order, and audits each', async () => {
    const { products, orders, product, take, order } = await shop();
    const old = await orders.add({ product });
    const rename = op('update', products, product, { name: 'torch' }, { if_version: 2 });
    const answer = await batch([take, rename, op('delete', orders, old), order('1')]);
    expect(answer.status).toBe(200);
    expect(answer.body.results).toMatchObject([
      { id: product, version: 2, data: { name: 'lamp', stock: 9 } },
      { id: product, version: 3, data: { name: 'torch', stock: 9 } },
      null,
      { schema_name: orders.name, data: { number: '1', product_id: product } },
    ]);
    expect(await orders.ids()).toEqual([answer.body.results[3].id]);
    expect(await auditedActions(suite, product)).toEqual([
      'entry.create',
      'entry.update',
      'entry.update',
    ]);
  });

  it("changes nothing if one fails, and answers with that one's status and place", async () => {
    const { products, orders, product, take, order } = await shop();
    const failures: [object, number, string][] = [
      [op('increment', products, product, { stock: -10 }), 422, 'operations.2.data.stock'],
      [op('increment', products, product, { name: 1 }), 422, 'operations.2.data.name'],
      [op('increment', products, product, { stock: '1' }), 422, 'operations.2.data.stock'],
      [order('1'), 409, 'operations.2.data.number'],
      [op('update', products, UNKNOWN_ID, {}), 404, 'operations.2'],
      [{ op: 'create', type: 'nothing', data: {} }, 404, 'operations.2'],
      [op('update', products, product, {}, { if_version: 1 }), 412, 'operations.2'],
      [op('delete', products, product, undefined, { if_version: 1 }), 412, 'operations.2'],
    ];
    for (const [failing, status, named] of failures) {
      await expectRefused(batch([take, order('1'), failing]), status, named);
    }
    expect(await ok(products.get(`/${product}`))).toMatchObject({
      version: 1,
      data: { stock: 10 },
    });
    expect(await orders.count()).toBe(0);
    expect(await auditedActions(suite, product)).toEqual(['entry.create']);
  });

  it('names every operation that is not well formed', async () => {
    const { products, product, take, order } = await shop();
    await expectRefused(batch([]), 422, 'operations');
    await expectRefused(batch(times(101, () => take)), 422, 'operations');
    await expectRefused(batch([take], { headers: { 'if-match': '1' } }), 422, 'If-Match');
    const malformed = [
      7,
      { ...take, op: 'add' },
      { ...take, id: undefined },
      { ...take, if_version: 1.5 },
      { ...take, ifVersion: 1 },
      op('create', products, product, {}),
    ];
    const named = ['0', '1.op', '2.id', '3.if_version', '4.ifVersion', '5.id'];
    await expectRefused(batch(malformed), 422, ...named.map((name) => `operations.${name}`));
    expect(await statusOf(batch([{ ...order('1'), _status: 'draft' }]))).toBe(422);
    await ok(batch([{ ...take, op: ' Increment', id: product.toUpperCase(), if_version: '1' }]));
  });

  it('adds decimals as they are written, from 0 where there is no value', async () => {
    const { products } = await shop();
    const id = await products.add();
    const steps = [0.3, -0.1, -0.1, -0.1].map((stock) => op('increment', products, id, { stock }));
    const { results } = await ok(batch(steps));
    expect(results.map(({ data }: any) => data.stock)).toEqual([0.3, 0.2, 0.1, 0]);
  });

  it('makes 10 orders of 20 checkouts at once on a stock of 10', async () => {
    const { products, orders, product, take, order } = await shop();
    const checkout = (at: number) => (at % 2 ? [take, order(`${at}`)] : [order(`${at}`), take]);
    const statuses = await Promise.all(
      times(20, (at) => statusOf(batch(checkout(at), { key: `sale-${at}` }))),
    );
    expect(statuses.sort()).toEqual([...times(10, () => 200), ...times(10, () => 422)]);
    expect(await orders.count()).toBe(10);
    expect((await products.data(product)).stock).toBe(0);
  });

  it('is replayed under its key, and compared whole however large it is', async () => {
    const { products, product, take } = await shop();
    const large = (end: string) => [take, create(products, { name: 'x'.repeat(100_000) + end })];
    const first = await batch(large('a'), { key: 'large' });
    const again = await batch(large('a'), { key: 'large' });
    expect(again).toMatchObject({
      status: 200,
      text: first.text,
      headers: { 'idempotency-replayed': 'true' },
    });
    expect(await statusOf(batch(large('b'), { key: 'large' }))).toBe(422);
    expect((await products.data(product)).stock).toBe(9);
  });

  it("holds each operation to an API key's schemas and actions", async () => {
    const { products, orders, product, take, order } = await shop();
    const send = async (limits: object, ...operations: object[]) =>
      (await editorKey(suite, limits)).post(BATCH, { operations });
    await expectRefused(send({ schemas: [products.name] }, take, order('1')), 403, 'operations.1');
    await expectRefused(send({ actions: ['create'] }, order('1'), take), 403, 'operations.1');
    await expectRefused(
      send({ actions: ['update'] }, op('delete', products, product)),
      403,
      'operations.0',
    );
    expect(await orders.count()).toBe(0);
    const { results } = await ok(send({ actions: ['update'] }, take));
    expect(results).toMatchObject([{ version: 2 }]);
  });

  it('follows a definition that has only just changed', async () => {
    const { products, product } = await shop();
    const twins = [create(products, { name: 'twin' }), create(products, { name: 'twin' })];
    await ok(batch([op('update', products, product, {})]));
    await ok(products.change([field('name', 'text', { unique: true }), STOCK]));
    await expectRefused(batch(twins), 409, 'operations.1.data.name');
  });

  if (engine !== 'postgres') return;

  /** Stops the first batch after its first operation, until the second waits for a lock. */
  async function overlap(gate: string, first: object[], second: object[]) {
    const { reached, open } = closeGate(suite.cms, gate);
    const stopped = statusOf(batch(first));
    await reached();
    const waiting = statusOf(batch(second));
    await eventually(async () =>
      expect(await suite.database.query('select 1 from pg_locks where not granted')).not.toEqual(
        [],
      ),
    );
    open();
    return Promise.all([stopped, waiting]);
  }

  it('does not deadlock with a batch that goes the other way round', async () => {
    const { products, orders, product, take, order } = await shop();
    const other = op('increment', products, await products.add({ stock: 5 }), { stock: -1 });
    expect(await overlap('entry.update', [take, other], [other, take])).toEqual([200, 200]);
    expect(
      await overlap('entry.create', [order('a'), order('b')], [order('b'), order('a')]),
    ).toEqual([200, 409]);
    expect(await overlap('entry.create', [order('c'), take], [take, order('c')])).toEqual([
      200, 409,
    ]);
    const remove = op('delete', products, product);
    expect(await overlap('entry.create', [order('d'), other], [other, remove])).toEqual([200, 200]);
    expect(await orders.count()).toBe(0);
  });
});
