import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import { Pool } from '../../load/pool.js';
import type { Options } from '../../options.js';
import { number, print, progress } from '../../report/output.js';
import type { Target } from '../../report/targets.js';
import { ENGINE_LABELS, startCms } from '../../rig/cms-server.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { Scope } from '../../rig/scope.js';

const AUDIT = '/api/admin/audit-log';
const PAGE_ROWS = 25;
/** Both logs were written at this pace, so the larger reaches ten times as far back. */
const MS_A_ROW = 30_000;
const ROWS_A_DAY = 86_400_000 / MS_A_ROW;
const USERS = 5;
const ROWS_A_RESOURCE = 50;

interface Log {
  readonly size: number;
  /** Row `n` is `n` steps older than this. */
  readonly endsAt: number;
  readonly authorization: string;
  readonly pool: Pool;
}

const timeOf = (log: Log, row: number): string =>
  new Date(log.endsAt - row * MS_A_ROW).toISOString();

const TIMINGS: Record<string, Timing<Log>> = {
  'a common action': reading(({ size }) => ['action=entry.create', size / 2]),
  'a rare action': reading(({ size }) => ['action=user.delete', size / 100]),
  'a prefix': reading(({ size }) => ['action=entry', size * 0.99]),
  'a user': reading(({ size }) => ['user_id=user-1', size / USERS]),
  'a user and an action': reading(({ size }) => [
    'user_id=user-1&action=entry.create',
    size / USERS / 2,
  ]),
  'a resource': reading(() => ['resource_id=resource-7', ROWS_A_RESOURCE]),
  'one day, halfway back': reading((log) => {
    const [from, to] = [timeOf(log, log.size / 2 + ROWS_A_DAY - 1), timeOf(log, log.size / 2)];
    return [`from=${from}&to=${to}`, ROWS_A_DAY];
  }),
};

export async function audit(options: Options): Promise<Target[]> {
  const [few, many] = options.quick ? [10_000, 30_000] : [100_000, 1_000_000];
  const targets = [];
  for (const engine of options.engines) {
    const measured = await Scope.run(async (scope) => {
      const large = await startLog(scope, engine, many);
      const small = await startLog(scope, engine, few);
      const names = { subject: `${ENGINE_LABELS[engine]} audit log`, unit: 'rows' };
      return compareSizes(options, names, [small, large], TIMINGS);
    });
    targets.push(...measured);
  }
  return targets;
}

function reading(choose: (log: Log) => [query: string, total: number]): Timing<Log> {
  return (log, seconds) => {
    const [query, total] = choose(log);
    const request = requestText('GET', `${AUDIT}?limit=${PAGE_ROWS}&${query}`, log);
    return closedLoop(log.pool, { connections: 1, seconds }, async (connection) => {
      const answer = await connection.send(request);
      const page = JSON.parse(answer.body) as { data?: unknown[]; total?: number };
      expectAnswer(answer, 200, page.total === total && page.data?.length === PAGE_ROWS);
    });
  };
}

async function startLog(scope: Scope, engine: EngineName, size: number): Promise<Log> {
  progress(`audit, ${engine}: making ${number(size)} rows`);
  const { admin, adminUrl, database } = await startCms(scope, engine);
  const endsAt = Date.now();
  await database.query(fill(engine, size, endsAt));
  if (engine === 'postgres') await database.query('vacuum analyze audit_log');

  const started = performance.now();
  await ok(admin.get(AUDIT));
  const took = number(performance.now() - started);
  print(
    `${ENGINE_LABELS[engine]}: the first read of ${number(size)} rows, which counts them, took ${took} ms.`,
  );
  const { authorization = '' } = admin.headers;
  return { size, endsAt, authorization, pool: scope.own(new Pool(adminUrl)) };
}

function fill(engine: EngineName, size: number, endsAt: number): string {
  const [hex, time] =
    engine === 'sqlite'
      ? [`printf('%012x', ms)`, `strftime('%Y-%m-%dT%H:%M:%fZ', ms / 1000.0, 'unixepoch')`]
      : [
          `lpad(to_hex(ms), 12, '0')`,
          `to_char(to_timestamp(ms / 1000.0) at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`,
        ];
  return `
    with recursive steps (n) as (select cast(${size} as bigint) union all select n - 1 from steps where n > 1),
      times as (select n, ${endsAt} - n * ${MS_A_ROW} as ms from steps)
    insert into audit_log
      (id, tenant_id, user_id, actor, action, resource_type, resource_id, resource_name, created_at)
    select substr(${hex}, 1, 8) || '-' || substr(${hex}, 9) || '-7000-8000-000000000000',
      (select id from tenants), 'user-' || (n % ${USERS}), 'editor@example.com',
      case when n % 2 = 0 then 'entry.create' when n % 100 = 1 then 'user.delete' else 'entry.update' end,
      'entry', 'resource-' || (n / ${ROWS_A_RESOURCE}), 'A title', ${time}
    from times`;
}
