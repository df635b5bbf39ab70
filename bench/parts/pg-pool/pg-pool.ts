import { fork, type ChildProcess } from 'node:child_process';
import { PostgresServer, queryPostgres } from '../../../test/support/postgres-server.js';
import type { Options } from '../../options.js';
import { print, printTable, spread } from '../../report/output.js';
import { ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { fromRoot } from '../../rig/paths.js';
import { interleave, planOf, warmUp, type Plan } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import type { Kind } from './queries.js';

const TITLES: Record<Kind, string> = {
  ledger: '`ledger.pool`',
  plain: '`pg.Pool`, beside an `AsyncLocalStorage`',
  'plain-without-context': '`pg.Pool`, with none in the process',
};

function nextRate(child: ChildProcess): Promise<number> {
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error('A process that ran queries has ended'));
    child.once('exit', fail).once('message', (rate: number) => {
      child.off('exit', fail);
      resolve(rate);
    });
  });
}

function turn(child: ChildProcess, seconds: number): Promise<number> {
  child.send(seconds);
  return nextRate(child);
}

/** Each pool has a process of its own: before Node 24, async context slows all that shares one. */
function inFreshProcesses(url: string, plan: Plan, warmUpSeconds: number): Promise<number[][]> {
  return Scope.run(async (scope) => {
    const children = [];
    for (const kind of Object.keys(TITLES)) {
      const child = fork(fromRoot('bench/parts/pg-pool/queries.ts'), [kind, url]);
      scope.own({ stop: () => child.kill() });
      await nextRate(child);
      children.push(child);
    }
    await warmUp('pg-pool', warmUpSeconds, children, turn);
    return interleave('pg-pool', plan.rounds, children, (child) => turn(child, plan.seconds));
  });
}

export function pgPool(options: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    const url = await scope.own(await PostgresServer.start()).createDatabase();
    await queryPostgres(
      url,
      `create table items as select id, md5(id::text) as name from generate_series(0, 999) id;
       alter table items add primary key (id); analyze items`,
    );
    const { rounds, seconds } = planOf(options, { rounds: 100, seconds: 0.25 });
    const plan = { rounds: Math.ceil(rounds / options.processes), seconds };
    const rates: number[][] = [[], [], []];
    // Two processes that run the same code can differ by a tenth for as long as they live.
    for (let set = 0; set < options.processes; set++) {
      const lanes = await inFreshProcesses(url, plan, options.warmUpSeconds / 2);
      lanes.forEach((lane, index) => rates[index]?.push(...lane));
    }
    const [ledger = [], plain = [], bare = []] = rates;

    print(
      `Reads by primary key, 20 at once on 10 connections: ${ledger.length} rounds of ${seconds} s.`,
    );
    printTable(
      ['Pool', 'Queries a second'],
      Object.values(TITLES).map((title, index) => [title, spread(rates[index] ?? [])]),
    );
    const name = 'Unkeyed queries a second, `ledger.pool` ÷';
    const goal = { is: '≥', limit: 0.97, digits: 3 } as const;
    return [
      judge(`${name} ${TITLES.plain}`, ratios(ledger, plain), goal),
      judge(`${name} ${TITLES['plain-without-context']}`, ratios(ledger, bare), goal),
    ];
  });
}
