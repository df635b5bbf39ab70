import { randomUUID } from 'node:crypto';
import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { requestText } from '../../load/http.js';
import type { Outcomes } from '../../load/open-loop.js';
import type { Options } from '../../options.js';
import { countOthers, printOutcomes } from '../../report/outcomes.js';
import { number, print, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, startCms, type CmsServer } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';

const [SOLD, SOLD_OUT] = ['200', '422, sold out'];

const TYPES = [
  {
    name: 'product',
    fields: [
      { name: 'stock', field_type: 'number', validation: [{ rule: 'min', params: { min: 0 } }] },
    ],
  },
  {
    name: 'order',
    fields: [
      { name: 'number', field_type: 'uid', unique: true },
      {
        name: 'product',
        field_type: 'relation',
        relation_to: 'product',
        relation_type: 'belongs_to',
        required: true,
      },
    ],
  },
];

export async function stock(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    targets.push(...(await Scope.run((scope) => measure(scope, engine, options))));
  }
  return targets;
}

async function measure(scope: Scope, engine: EngineName, { quick }: Options): Promise<Target[]> {
  const checkouts = quick ? 100 : 1000;
  const units = checkouts / 2;
  progress(`stock, ${engine}: ${number(checkouts)} checkouts`);
  const server = await startCms(scope, engine);
  const { admin } = server;
  for (const type of TYPES) await ok(admin.post('/api/admin/schemas', type));
  const { id } = (await ok(admin.post('/api/v1/content/product', { data: { stock: units } }))) as {
    id: string;
  };

  const outcomes: Outcomes = new Map();
  const started = performance.now();
  await Promise.all(
    Array.from({ length: checkouts }, async () => {
      const outcome = await checkOut(server, id);
      if (!outcomes.has(outcome)) outcomes.set(outcome, []);
      outcomes.get(outcome)?.push(performance.now() - started);
    }),
  );
  const seconds = (performance.now() - started) / 1000;
  const orders = (await ok(admin.get('/api/v1/content/order/count'))) as { total: number };
  const product = (await ok(admin.get(`/api/v1/content/product/${id}`))) as {
    data: { stock: number };
  };

  const name = `${ENGINE_LABELS[engine]}, ${number(checkouts)} checkouts at once`;
  print(
    `${name}: on a stock of ${number(units)}, each with a key and a connection of its own, they were ` +
      `answered in ${number(seconds, 1)} s. None was sent twice.`,
  );
  printOutcomes(outcomes);
  const exactly = (what: string, measured: number, wanted: number): Target =>
    judge(`${name}: ${what}`, measured, { is: '=', limit: wanted, digits: 0 });
  return [
    exactly('orders', orders.total, units),
    exactly('answers of 200', outcomes.get(SOLD)?.length ?? 0, units),
    exactly('stock left', product.data.stock, 0),
    exactly('neither sold nor sold out', countOthers(outcomes, [SOLD, SOLD_OUT]), 0),
  ];
}

async function checkOut({ pool, authorization }: CmsServer, product: string): Promise<string> {
  const key = randomUUID();
  const operations = [
    { op: 'increment', type: 'product', id: product, data: { stock: -1 } },
    { op: 'create', type: 'order', data: { number: key, product } },
  ];
  const body = JSON.stringify({ operations });
  const request = requestText('POST', '/api/v1/batch', { authorization, key, body });
  const answer = await pool.use((connection) => connection.send(request));
  if (answer.status === 200) return SOLD;
  const isSoldOut = answer.status === 422 && answer.body.includes('"code":"min"');
  return isSoldOut ? SOLD_OUT : `${answer.status} ${answer.body}`;
}
