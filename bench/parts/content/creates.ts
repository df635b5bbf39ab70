import assert from 'node:assert/strict';
import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { Options } from '../../options.js';
import { print, printTable, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, expectRows, startCms } from '../../rig/cms-server.js';
import { profile } from '../../rig/profile.js';
import { planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, takeTurn, type Turn } from '../../rig/turns.js';
import { prose } from '../../rig/prose.js';

const CONTENT = '/api/v1/content';
const CONNECTIONS = 16;

/** Two types that take the same data. Search leaves out a `json` field, so its words aren't indexed. */
const BODY_TYPES = { searched: 'rich_text', unsearched: 'json' };

type TypeName = keyof typeof BODY_TYPES;

/** What indexing a body's words costs a create. */
export function creates(options: Options, engine: EngineName): Promise<Target> {
  return Scope.run(async (scope) => {
    const subject = ENGINE_LABELS[engine];
    const server = await startCms(scope, engine);
    const { admin, authorization, pool, probe } = server;
    const types = Object.keys(BODY_TYPES) as TypeName[];
    for (const name of types) {
      const fields = [
        { name: 'title', field_type: 'text', required: true },
        { name: 'body', field_type: BODY_TYPES[name] },
      ];
      await ok(admin.post('/api/admin/schemas', { name, fields }));
    }

    // Made beforehand, since the client shares the machine.
    const bodies = Array.from({ length: 5000 }, () =>
      JSON.stringify({ data: { title: prose(36), body: `Quiet ${prose(1000)}` } }),
    );
    const made = { searched: 0, unsearched: 0 };
    const plan = planOf(options, { rounds: 6, seconds: 0.2 });
    const turn = (type: TypeName, seconds = plan.seconds): Promise<Turn> =>
      takeTurn(probe, undefined, () =>
        closedLoop(pool, { connections: CONNECTIONS, seconds }, async (connection) => {
          const body = bodies[made[type]++ % bodies.length];
          const request = requestText('POST', `${CONTENT}/${type}`, { authorization, body });
          expectAnswer(await connection.send(request), 201);
        }),
      );
    const label = `content, ${engine}, creates`;
    await warmUp(label, options.warmUpSeconds, types, turn);
    const [searched = [], unsearched = []] = await inRounds(label, plan.rounds, types, turn);
    await profile(options, `content-${engine}`, probe, (seconds) => turn('searched', seconds));

    await expectRows(server, 'entries', made.searched + made.unsearched);
    const found = (await ok(admin.get(`${CONTENT}/searched/count?q=quiet`))) as { total: number };
    assert.equal(found.total, made.searched, 'A search must find every entry that was made');

    print(
      `${subject}: creates of a title and a 1 KB body of varied words, without keys, over ` +
        `${CONNECTIONS} connections, in ${describeRounds(plan)}.`,
    );
    printTable(
      ['Body', 'A second', 'Server CPU, µs', 'p99, ms'],
      [rowOf('Searched', searched), rowOf('Not searched', unsearched)],
    );
    const byRound = ratios(pluck(searched, 'perSecond'), pluck(unsearched, 'perSecond'));
    const name = `${subject}: creates a second with a searched body ÷ with one that is not`;
    return judge(name, byRound, { is: '≥', limit: 0.75 });
  });
}

function rowOf(body: string, turns: Turn[]): string[] {
  const figures = [spread(pluck(turns, 'perSecond')), spread(pluck(turns, 'cpuMicros'))];
  return [body, ...figures, spread(pluck(turns, 'p99Ms'), 1)];
}
