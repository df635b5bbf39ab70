import { randomInt } from 'node:crypto';
import { closedLoop } from '../../load/closed-loop.js';
import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { ENGINE_LABELS } from '../../rig/cms-server.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { creating, POSTS, type Entry } from '../../rig/posts.js';
import { timeReads, type Read } from '../../rig/reads.js';
import { Scope } from '../../rig/scope.js';
import {
  COMMON_SERIES,
  PAGE_ROWS,
  rareSeries,
  startFilledCms,
  type FilledCms,
} from './filled-cms.js';

/** So that the smaller table stays near its size. */
const MOST_CREATES_A_TURN = 50;

const TIMINGS: Record<string, Timing<FilledCms>> = {
  'read by id': reading(({ ids }) => {
    const id = ids[randomInt(ids.length)] ?? '';
    return { path: `${POSTS}/${id}`, isRight: (body) => (body as Entry).id === id };
  }),
  'first page': reading(({ ids }) => ({
    path: POSTS,
    isRight: (body) => isPageFrom(body as Entry[], ids.at(-1)),
  })),
  'deep cursor page': reading(({ deep }) => ({
    path: `${POSTS}/cursor?cursor=${deep.cursor}`,
    isRight: (body) => isPageFrom((body as { data: Entry[] }).data, deep.nextId),
  })),
  'indexed filter, rare value': reading(({ size }) => filter(rareSeries(randomInt(size)))),
  'indexed filter, common value': reading(() => filter(COMMON_SERIES)),
  // Last, because it changes what the reads expect.
  'keyed create': (server, seconds) => {
    const limit = { connections: 1, seconds, count: MOST_CREATES_A_TURN };
    return closedLoop(server.pool, limit, creating(server, true));
  },
};

export async function scale(options: Options): Promise<Target[]> {
  const [few, many] = options.quick ? [1000, 3000] : [10_000, 100_000];
  const targets = [];
  for (const engine of options.engines) {
    const measured = await Scope.run(async (scope) => {
      const large = await startFilledCms(scope, engine, many);
      const small = await startFilledCms(scope, engine, few);
      const names = { subject: ENGINE_LABELS[engine], unit: 'entries' };
      return compareSizes(options, names, [small, large], TIMINGS);
    });
    targets.push(...measured);
  }
  return targets;
}

function reading(choose: (server: FilledCms) => Read): Timing<FilledCms> {
  return (server, seconds) => timeReads(server, seconds, () => choose(server));
}

function filter(series: string): Read {
  return {
    path: `${POSTS}?filters%5Bseries%5D=${series}`,
    isRight: (body) =>
      (body as Entry[]).filter(({ data }) => data.series === series).length === PAGE_ROWS,
  };
}

function isPageFrom(page: Entry[], firstId: string | undefined): boolean {
  return page.length === PAGE_ROWS && page[0]?.id === firstId;
}
