import type { Options } from '../../options.js';
import { print, printTable, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { backlogs } from './backlogs.js';
import { capturing, CONNECTIONS, hanging, unused } from './comparisons.js';

export async function delivery(options: Options): Promise<Target[]> {
  const rows = [];
  const targets = [];
  for (const engine of options.engines) {
    for (const compare of [unused, hanging, capturing]) {
      const {
        what,
        sides,
        limit,
        note = '',
      } = await Scope.run((scope) => compare(scope, engine, options));
      const [base, tried] = sides;
      const label = ENGINE_LABELS[engine];
      for (const side of sides) {
        const perSecond = spread(pluck(side.turns, 'perSecond'));
        rows.push([label, what, side.name, perSecond, side === tried ? note : '']);
      }
      const byRound = ratios(pluck(tried.turns, 'perSecond'), pluck(base.turns, 'perSecond'));
      const name = `${label}: ${what} a second, ${tried.name} ÷ ${base.name}`;
      targets.push(judge(name, byRound, { is: '≥', limit }));
    }
  }
  print(
    `Keyed creates of a 1 KiB entry, and reads of one, over ${CONNECTIONS} connections in interleaved ` +
      'turns. With subscribers, a turn lasts until the healthy one has heard of all its creates.',
  );
  printTable(['Database', 'Requests', 'With', 'A second', 'Note'], rows);
  return [...targets, ...(await backlogs(options))];
}
