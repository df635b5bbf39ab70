import assert from 'node:assert/strict';
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { stepPrefixOf } from '../../../src/idempotency/core/owner.js';
import { endWithThisProcess } from '../../../test/support/child-process.js';
import { PostgresServer, queryPostgres } from '../../../test/support/postgres-server.js';
import { redirectEnv } from '../../../test/support/redirect.js';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { fromRoot } from '../../rig/paths.js';
import { Scope } from '../../rig/scope.js';
import type { Resumed } from '../../server/resumer.js';
import { createOutbox, OUTBOX } from './fill.js';

const RECEIPTS = 'onceward_ledger.receipts';
const RESUMED_WITHIN_MS = 900_000;

/** How long one replica takes to finish abandoned workflows, and ten times as many. */
export function resume({ quick }: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const postgres = scope.own(await PostgresServer.start());
    const count = quick ? 200 : 10_000;
    const few = await resumeAll(scope, postgres, count);
    const many = await resumeAll(scope, postgres, 10 * count);
    print('One replica finishing workflows that died in their call, with the database store:');
    printTable(
      ['Workflows', 'Seconds', 'Heap and buffers, MB'],
      [few, many].map((run) => [
        number(run.count),
        number(run.seconds, 1),
        number(run.heapAndBuffers / MB, 1),
      ]),
    );
    const subject = `Resuming ${number(many.count)} workflows ÷ ${number(count)}`;
    const memory = many.heapAndBuffers / few.heapAndBuffers;
    return [
      judge(`${subject}: time`, many.seconds / few.seconds, { is: '≤', limit: 11 }),
      judge(`${subject}: memory`, memory, { is: '≤', limit: 1.1 }),
    ];
  });
}

async function resumeAll(
  scope: Scope,
  postgres: PostgresServer,
  count: number,
): Promise<Resumed & { count: number }> {
  progress(`resume: ${number(count)} workflows`);
  const url = await createOutbox(postgres);
  await queryPostgres(url, 'create table effects (step text, key text)');
  await once(startReplica(scope, 'abandon', url), 'exit');
  await multiply(url, count);

  const replica = startReplica(scope, 'resume', url, String(count));
  const signal = AbortSignal.timeout(RESUMED_WITHIN_MS);
  const [resumed] = (await once(replica, 'message', { signal })) as [Resumed];
  const outcome = await queryPostgres(
    url,
    `select count(*)::int as effects, count(distinct key) filter (where step = 'confirm')::int as confirmed,
       (select count(*)::int from ${OUTBOX}) as unfinished from effects`,
  );
  // Only the workflow that was copied has run its first step.
  const expected = { effects: count + 1, confirmed: count, unfinished: 0 };
  assert.deepEqual(outcome, [expected], 'Not every workflow finished once');
  return { ...resumed, count };
}

/** Replaces the one abandoned workflow with copies under other keys, whose leases have run out. */
async function multiply(url: string, count: number): Promise<void> {
  const [step] = (await queryPostgres(
    url,
    `select tenant_id as "tenantId", user_id as "userId", idempotency_key as key from ${RECEIPTS}`,
  )) as [{ tenantId: string; userId: string; key: string }];
  await queryPostgres(
    url,
    `with keys as (select gen_random_uuid()::text as key from generate_series(1, $1::int)),
       step as (delete from ${RECEIPTS} returning *),
       work as (delete from ${OUTBOX} returning *),
       steps as (
         insert into ${RECEIPTS} (tenant_id, idempotency_key, user_id, method, path, fingerprint,
           status, payload, created_at, expires_at)
         select tenant_id, key, user_id, method, path, fingerprint, status, payload, created_at,
           expires_at from step, keys)
     insert into ${OUTBOX} (id, topic, tenant_id, owner, attempts, not_before, due_at, body)
     select left(encode(sha256(convert_to(concat_ws(E'\\n', tenant_id, key, $2::text), 'utf8')), 'hex'), 32)::uuid,
       topic, tenant_id, owner, attempts, not_before, clock_timestamp(), replace(body, $3, key)
     from work, keys`,
    [count, stepPrefixOf(step), step.key],
  );
  await queryPostgres(url, `vacuum analyze ${OUTBOX}, ${RECEIPTS}`);
}

function startReplica(scope: Scope, ...args: string[]): ChildProcess {
  const options = { execArgv: ['--expose-gc'], env: redirectEnv() };
  const child = fork(fromRoot('bench/dist/resumer.js'), args, options);
  endWithThisProcess(child);
  scope.own({ stop: () => child.kill('SIGKILL') });
  return child;
}
