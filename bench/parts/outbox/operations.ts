import { PostgresServer, queryPostgres } from '../../../test/support/postgres-server.js';
import type { WorkPageDto } from '../../../src/idempotency/index.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { Pool } from '../../load/pool.js';
import type { Options } from '../../options.js';
import { number, print, progress } from '../../report/output.js';
import type { Target } from '../../report/targets.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { forkServer } from '../../rig/fork-server.js';
import { ADMIN_PATH } from '../../rig/orders-app.js';
import { Scope } from '../../rig/scope.js';
import { TENANT, TOKEN, USER_ID } from '../../server/protocol.js';

const SCHEMA = 'onceward_ledger';
const UNFINISHED = 1000;
const STEPS = 2;
const DEAD = 1000;
const PAGE_ROWS = 50;

interface Filled {
  readonly pool: Pool;
  readonly size: number;
}

export function operations(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const postgres = scope.own(await PostgresServer.start());
    const size = options.quick ? 10_000 : 100_000;
    const servers = [
      await fill(scope, postgres, size),
      await fill(scope, postgres, size * 10),
    ] as const;
    print(
      `One tenant has all the receipts, ${number(UNFINISHED)} unfinished workflows of ${STEPS} ` +
        `steps, and ${number(DEAD)} dead messages. They were written by SQL.`,
    );
    return compareSizes(options, { subject: 'Operations', unit: 'receipts' }, servers, {
      'a page of unfinished work': read('workflows', isFullPage),
      metrics: read('metrics', (text) => text.includes(`{state="waiting"} ${UNFINISHED}\n`)),
    });
  });
}

async function fill(scope: Scope, postgres: PostgresServer, size: number): Promise<Filled> {
  const url = await postgres.createDatabase();
  const { pool } = await forkServer(scope, 'bench/dist/operations.js', [url]);
  progress(`operations: writing ${number(size)} receipts`);
  await queryPostgres(
    url,
    `insert into ${SCHEMA}.receipts
      select '${TENANT}', md5(n::text), '${USER_ID}', 'POST', '/orders', 'f', 201,
        convert_to(repeat('x', 200), 'UTF8'), now(), now() + interval '1 day'
      from generate_series(${UNFINISHED * STEPS + 1}, ${size}) n;
    insert into ${SCHEMA}.receipts
      select '${TENANT}', md5(n::text), chr(31) || '[1,"${USER_ID}","","","step ' || step || '"]',
        'WORKFLOW', 'checkout', 'f', 200, '', now(), '9999-01-01Z'
      from generate_series(1, ${UNFINISHED}) n, generate_series(1, ${STEPS}) step;
    insert into ${SCHEMA}.outbox (id, topic, tenant_id, not_before, due_at, attempts, body)
      select md5(n::text)::uuid, 'onceward:workflow:checkout', '${TENANT}',
        now() - n * interval '1 second', now() + interval '1 day', 1,
        json_build_object('v', 1, 'payload', json_build_object(
          'v', 1, 'userId', '${USER_ID}', 'key', md5(n::text), 'name', 'checkout'))
      from generate_series(1, ${UNFINISHED}) n;
    insert into ${SCHEMA}.outbox_dead (id, topic, tenant_id, attempts, died_at, error, body)
      select md5(n::text)::uuid, 'mail', '${TENANT}', 20, now(), 'it bounced', '{"v":1}'
      from generate_series(1, ${DEAD}) n`,
  );
  await queryPostgres(url, 'vacuum analyze');
  return { pool, size };
}

function isFullPage(text: string): boolean {
  const { data, total_count } = JSON.parse(text) as WorkPageDto;
  const whole = data.filter(({ steps }) => steps.length === STEPS);
  return total_count === UNFINISHED && whole.length === PAGE_ROWS;
}

function read(route: string, isRight: (body: string) => boolean): Timing<Filled> {
  const request = requestText('GET', `${ADMIN_PATH}/ops/${route}`, { authorization: TOKEN });
  return ({ pool }, seconds) =>
    closedLoop(pool, { connections: 1, seconds }, async (connection) => {
      const answer = await connection.send(request);
      expectAnswer(answer, 200, isRight(answer.body));
    });
}
