import assert from 'node:assert/strict';
import { queryPostgres, type PostgresServer } from '../../../test/support/postgres-server.js';
import type { Options } from '../../options.js';
import { MB, number, print, printTable, progress, spread } from '../../report/output.js';
import { pluck, ratios, sum } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { interleave } from '../../rig/rounds.js';
import type { Scope } from '../../rig/scope.js';
import { addFailingGroup, addMessages, createOutbox, OUTBOX } from './fill.js';
import { RelayProcess } from './relay-process.js';

/** The relay's rate and memory behind a backlog, and behind one ten times as long. */
export async function backlog(
  scope: Scope,
  postgres: PostgresServer,
  options: Options,
): Promise<Target[]> {
  const [smaller, count] = options.quick ? [4000, 500] : [100_000, 5000];
  const rounds = options.rounds ?? (options.quick ? 2 : 7);
  const contenders = [];
  for (const size of [smaller, 10 * smaller]) {
    progress(`outbox: adding ${number(size)} messages`);
    const url = await createOutbox(postgres);
    await addFailingGroup(url, size / 2);
    await addMessages(url, 0, size / 2);
    await queryPostgres(url, `vacuum analyze ${OUTBOX}`);
    const relay = scope.own(new RelayProcess('outbox', url));
    contenders.push({ size, url, relay, added: size / 2 });
  }

  const turns = await interleave('outbox: backlogs', rounds + 1, contenders, async (contender) => {
    const result = await contender.relay.handle({ count });
    await addMessages(contender.url, contender.added, result.handled);
    contender.added += result.handled;
    return result;
  });
  for (const [index, { url, size }] of contenders.entries()) {
    const rows = await queryPostgres(url, `select count(*)::int as size from ${OUTBOX}`);
    assert.deepEqual(rows, [{ size }], 'The backlog has changed its size');
    assert(sum(pluck(turns[index], 'failed')) > 0, 'The failing group was never tried');
  }
  // The first round only warms up.
  const measured = turns.map((lane) => lane.slice(1));
  const rates = measured.map((lane) => pluck(lane, 'perSecond'));
  const heaps = measured.map((lane) => pluck(lane, 'heapAndBuffers').map((bytes) => bytes / MB));

  print(
    `The relay behind a backlog whose older half is one failing group of the same topic, over ` +
      `${rounds} rounds of ${number(count)} messages:`,
  );
  printTable(
    ['Waiting', 'Messages a second', 'Heap and buffers, MB'],
    contenders.map(({ size }, n) => [
      number(size),
      spread(rates[n] ?? []),
      spread(heaps[n] ?? [], 1),
    ]),
  );
  const growth = ([few = [], many = []]: number[][]): number[] => ratios(many, few);
  const sizes = `with ${number(10 * smaller)} waiting ÷ with ${number(smaller)}`;
  return [
    judge(`Relay's rate ${sizes}`, growth(rates), { is: '≥', limit: 0.67 }),
    judge(`Relay's memory ${sizes}`, growth(heaps), { is: '≤', limit: 1.1 }),
  ];
}
