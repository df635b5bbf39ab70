import { randomInt } from 'node:crypto';
import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import type { Options } from '../../options.js';
import { print, printTable, spread } from '../../report/output.js';
import { pluck, ratios } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS } from '../../rig/cms-server.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { timeReads } from '../../rig/reads.js';
import { interleave, planOf, warmUp } from '../../rig/rounds.js';
import { Scope } from '../../rig/scope.js';
import { ARTICLES, COMMON_WORD, PAGE_ROWS, RARE_WORD, startArticles } from './articles.js';
import type { Article, Articles } from './articles.js';

interface Page {
  readonly data: Article[];
  readonly next_cursor: string;
}

type FirstPage = [query: string, fits: (data: Article['data'], at: number) => boolean];

const priceFrom = (least: number): string => `filters%5Bprice%5D%5Bgte%5D=${least}`;

const FIRST_PAGES: Record<string, Timing<Articles>> = {
  sort: firstPage(({ size }) => ['sort=-price', ({ price }, at) => price === size - 1 - at]),
  'sorted range': firstPage(({ size }) => {
    const least = randomInt(size / 2);
    return [`${priceFrom(least)}&sort=price`, ({ price }, at) => price === least + at];
  }),
  'range of half the entries': firstPage(({ size }) => [
    priceFrom(size / 2),
    ({ price }) => price >= size / 2,
  ]),
  'range of one page': firstPage(({ size }) => [
    priceFrom(size - PAGE_ROWS),
    ({ price }) => price >= size - PAGE_ROWS,
  ]),
  'search for a rare word': searchFor(RARE_WORD),
  'search for a common word': searchFor(COMMON_WORD),
};

/** Times first pages at two sizes, and a cursor's deep page against its first. */
export function pages(options: Options, engine: EngineName): Promise<Target[]> {
  const [few, many] = options.quick ? [5000, 10_000] : [20_000, 200_000];
  return Scope.run(async (scope) => {
    const large = await startArticles(scope, engine, many);
    const small = await startArticles(scope, engine, few);
    const names = { subject: ENGINE_LABELS[engine], unit: 'entries' };
    return [
      ...(await compareSizes(options, names, [small, large], FIRST_PAGES)),
      ...(await compareDepths(options, names.subject, large)),
    ];
  });
}

async function compareDepths(
  options: Options,
  subject: string,
  server: Articles,
): Promise<Target[]> {
  const depth = options.quick ? 41 : 1000;
  const { rounds, seconds } = planOf(options, { rounds: 12, seconds: 0.1 });
  const rows = [];
  const targets = [];
  for (const sort of ['', '-price']) {
    const path = `${ARTICLES}/cursor?sort=${sort}`;
    const paths = [
      path,
      `${path}&cursor=${await cursorPast(server, path, (depth - 1) * PAGE_ROWS)}`,
    ];
    const time = (each: string, span = seconds): ReturnType<typeof timeReads> =>
      timeReads(server, span, () => ({
        path: each,
        isRight: (body) => (body as Page).data.length === PAGE_ROWS,
      }));
    const order = sort ? 'sorted' : 'newest first';
    const label = `${subject}, cursor, ${order}`;
    await warmUp(label, options.warmUpSeconds / 6, paths, time);
    const turns = await interleave(label, rounds, paths, (each) => time(each));
    const [first = [], deep = []] = turns.map((bursts) => pluck(bursts, 'p50Ms'));
    const slowdown = ratios(deep, first);
    rows.push([order, spread(first, 2), spread(deep, 2), spread(slowdown, 2)]);
    targets.push(judge(`${label}: page ${depth} ÷ page 1`, slowdown, { is: '≤', limit: 1.2 }));
  }
  print(`${subject}: the latency of a cursor's pages, over ${rounds} interleaved rounds.`);
  printTable(['Order', 'Page 1, ms', `Page ${depth}, ms`, 'Ratio'], rows);
  return targets;
}

async function cursorPast({ admin }: Articles, path: string, entries: number): Promise<string> {
  let cursor = '';
  for (let left = entries; left > 0; left -= 200) {
    const page = (await ok(
      admin.get(`${path}&limit=${Math.min(left, 200)}&cursor=${cursor}`),
    )) as Page;
    cursor = page.next_cursor;
  }
  return cursor;
}

function searchFor(word: string): Timing<Articles> {
  return firstPage(() => [`q=${word}`, ({ body }) => body.includes(word)]);
}

function firstPage(choose: (server: Articles) => FirstPage): Timing<Articles> {
  return (server, seconds) =>
    timeReads(server, seconds, () => {
      const [query, fits] = choose(server);
      const isRight = (page: Article[]): boolean =>
        page.length === PAGE_ROWS && page.every(({ data }, at) => fits(data, at));
      return { path: `${ARTICLES}?${query}`, isRight: (body) => isRight(body as Article[]) };
    });
}
