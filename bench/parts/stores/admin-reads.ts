import { ok } from '../../../test/support/api-client.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { Options } from '../../options.js';
import { number, print, progress } from '../../report/output.js';
import type { Target } from '../../report/targets.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { ADMIN_PATH, startOrdersApp, type OrdersApp } from '../../rig/orders-app.js';
import type { Scope } from '../../rig/scope.js';
import { TOKEN } from '../../server/protocol.js';

const FILL_STEP = 10_000;
const PAGE_ROWS = 50;

interface Filled {
  readonly app: OrdersApp;
  readonly size: number;
}

interface Body {
  readonly data?: unknown[];
  readonly total_count?: number;
  readonly total?: number;
}

export async function adminReads(scope: Scope, options: Options): Promise<Target[]> {
  const size = options.quick ? 1000 : 100_000;
  const servers = [await fill(scope, size), await fill(scope, size * 10)] as const;
  const isPage = (body: Body, total: number): boolean =>
    body.total_count === total && body.data?.length === PAGE_ROWS;
  print(
    'The admin routes on Redis. These keys were written through the store, and their answers have ' +
      'no body, which neither route reads.',
  );
  return compareSizes(options, { subject: 'Redis store', unit: 'keys' }, servers, {
    list: read(() => '', isPage),
    'list, middle page': read((total) => `?offset=${total / 2}`, isPage),
    stats: read(
      () => '/stats',
      (body, total) => body.total === total,
    ),
  });
}

async function fill(scope: Scope, size: number): Promise<Filled> {
  const app = await startOrdersApp(scope, 'redis');
  for (let done = 0; done < size; done += FILL_STEP) {
    progress(`stores: filling Redis with ${number(size)} keys`, done, size);
    await ok(app.client.post('/store/fill', { keys: Math.min(FILL_STEP, size - done) }));
  }
  return { app, size };
}

function read(
  suffix: (total: number) => string,
  isRight: (body: Body, total: number) => boolean,
): Timing<Filled> {
  return ({ app, size }, seconds) => {
    const request = requestText('GET', ADMIN_PATH + suffix(size), { authorization: TOKEN });
    return closedLoop(app.pool, { connections: 1, seconds }, async (connection) => {
      const answer = await connection.send(request);
      expectAnswer(answer, 200, isRight(JSON.parse(answer.body) as Body, size));
    });
  };
}
