import assert from 'node:assert/strict';
import { ok } from '../../../test/support/api-client.js';
import { fromRelease, RELEASE } from '../../../test/support/release-build.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { closedLoop } from '../../load/closed-loop.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { Options } from '../../options.js';
import { print, printTable, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, expectRows, startCms, type CmsServer } from '../../rig/cms-server.js';
import { profile } from '../../rig/profile.js';
import { planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { describeRounds, inRounds, takeTurn, type Turn } from '../../rig/turns.js';
import { prose } from '../../rig/prose.js';

const NOTES = '/api/v1/content/note';
const CONNECTIONS = 16;

const NOTE_TYPE = {
  name: 'note',
  fields: [
    { name: 'title', field_type: 'text', required: true },
    { name: 'body', field_type: 'rich_text' },
  ],
};

/** Creates a second, against the release, which kept no search index. */
export function creates(options: Options, engine: EngineName): Promise<Target> {
  return Scope.run(async (scope) => {
    const subject = ENGINE_LABELS[engine];
    const released = await startCms(scope, engine, { main: fromRelease('dist/main.js') });
    const current = await startCms(scope, engine);
    const servers = [released, current];
    for (const { admin } of servers) await ok(admin.post('/api/admin/schemas', NOTE_TYPE));

    // Made beforehand, since the client shares the machine.
    const bodies = Array.from({ length: 5000 }, () =>
      JSON.stringify({ data: { title: `Quiet ${prose(30)}`, body: prose(1000) } }),
    );
    const made = new Map(servers.map((server) => [server, 0]));
    const plan = planOf(options, { rounds: 6, seconds: 0.2 });
    const turn = (server: CmsServer, seconds = plan.seconds): Promise<Turn> =>
      takeTurn(server.probe, undefined, () =>
        closedLoop(server.pool, { connections: CONNECTIONS, seconds }, async (connection) => {
          const count = made.get(server) ?? 0;
          made.set(server, count + 1);
          const request = {
            authorization: server.authorization,
            body: bodies[count % bodies.length],
          };
          expectAnswer(await connection.send(requestText('POST', NOTES, request)), 201);
        }),
      );
    const label = `content, ${engine}, creates`;
    await warmUp(label, options.warmUpSeconds, servers, turn);
    const [before = [], now = []] = await inRounds(label, plan.rounds, servers, (one) => turn(one));
    await profile(options, `content-${engine}`, current.probe, (seconds) => turn(current, seconds));

    for (const [server, count] of made) await expectRows(server, 'entries', count);
    const { total } = (await ok(current.admin.get(`${NOTES}/count?q=quiet`))) as { total: number };
    assert.equal(total, made.get(current), 'A search must find every entry that was made');

    print(
      `${subject}: creates of a title and a 1 KB body of varied words, without keys, over ` +
        `${CONNECTIONS} connections, in ${describeRounds(plan)}.`,
    );
    printTable(
      ['Build', 'A second', 'Server CPU, µs', 'p99, ms'],
      [rowOf(RELEASE, before), rowOf('This one', now)],
    );
    const byRound = ratios(pluck(now, 'perSecond'), pluck(before, 'perSecond'));
    return judge(`${subject}: creates a second ÷ ${RELEASE}'s`, byRound, { is: '≥', limit: 0.85 });
  });
}

function rowOf(build: string, turns: Turn[]): string[] {
  const figures = [spread(pluck(turns, 'perSecond')), spread(pluck(turns, 'cpuMicros'))];
  return [build, ...figures, spread(pluck(turns, 'p99Ms'), 1)];
}
