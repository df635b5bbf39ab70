import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import type { Options } from '../../options.js';
import { number, progress } from '../../report/output.js';
import type { Target } from '../../report/targets.js';
import { ENGINE_LABELS, expectRows, startCms } from '../../rig/cms-server.js';
import { compareSizes, type Timing } from '../../rig/compare-sizes.js';
import { timeReads } from '../../rig/reads.js';
import { Scope } from '../../rig/scope.js';
import { ARTICLES, COMMON_WORD, PAGE_ROWS, RARE_WORD, articleAt } from './articles.js';
import type { Article, Articles } from './articles.js';

const BULK_ITEMS = 1000;

const TYPE = {
  name: 'article',
  fields: [
    { name: 'title', field_type: 'text', localized: true },
    { name: 'body', field_type: 'rich_text', localized: true },
    { name: 'price', field_type: 'number', localized: true, indexed: true },
  ],
};

const FIRST_PAGES: Record<string, Timing<Articles>> = {
  'sort in a second locale': firstPage(
    'sort=-price',
    ({ price }, at, size) => price === size - 1 - at,
  ),
  'search for a rare word in a second locale': searchFor(RARE_WORD),
  'search for a common word in a second locale': searchFor(COMMON_WORD),
};

/** Times first pages in French at two sizes. Half of the entries are translated, and half fall back. */
export function locales(options: Options, engine: EngineName): Promise<Target[]> {
  const [few, many] = options.quick ? [2000, 20_000] : [20_000, 200_000];
  return Scope.run(async (scope) => {
    const large = await startBilingual(scope, engine, many);
    const small = await startBilingual(scope, engine, few);
    const names = { subject: ENGINE_LABELS[engine], unit: 'entries' };
    return compareSizes(options, names, [small, large], FIRST_PAGES);
  });
}

async function startBilingual(scope: Scope, engine: EngineName, size: number): Promise<Articles> {
  const server = await startCms(scope, engine);
  const { admin } = server;
  await ok(admin.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
  await ok(admin.post('/api/admin/schemas', TYPE));
  for (let next = 0; next < size;) {
    progress(`locales, ${engine}: making ${number(size)} entries`, next, size);
    const locale = (next / BULK_ITEMS) % 2 === 0 ? 'fr' : 'en';
    const items = Array.from({ length: BULK_ITEMS }, () => articleAt(next++, size));
    await ok(admin.post(`${ARTICLES}/bulk?locale=${locale}`, { items }));
  }
  await expectRows(server, 'entries', size);
  if (engine === 'postgres') await server.database.query('vacuum analyze');
  return { ...server, size };
}

function searchFor(word: string): Timing<Articles> {
  return firstPage(`q=${word}`, ({ body }) => body.includes(word));
}

function firstPage(
  query: string,
  fits: (data: Article['data'], at: number, size: number) => boolean,
): Timing<Articles> {
  return (server, seconds) => {
    const isRight = (page: Article[]): boolean =>
      page.length === PAGE_ROWS && page.every(({ data }, at) => fits(data, at, server.size));
    return timeReads(server, seconds, () => ({
      path: `${ARTICLES}?locale=fr&${query}`,
      isRight: (body) => isRight(body as Article[]),
    }));
  };
}
