import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { number, progress } from '../../report/output.js';
import { expectRows, startCms, type CmsServer } from '../../rig/cms-server.js';
import type { Scope } from '../../rig/scope.js';
import { prose } from '../../rig/prose.js';

export const ARTICLES = '/api/v1/content/article';
export const PAGE_ROWS = 25;
/** In every third body. */
export const COMMON_WORD = 'quiet';
/** In one page's worth of bodies, however many there are. */
export const RARE_WORD = 'zeppelin';

const BULK_ITEMS = 1000;

const ARTICLE_TYPE = {
  name: 'article',
  with_draft_publish: true,
  fields: [
    { name: 'title', field_type: 'text', required: true },
    { name: 'body', field_type: 'rich_text' },
    { name: 'price', field_type: 'number', indexed: true },
  ],
};

export interface Article {
  readonly id: string;
  readonly data: { title: string; body: string; price: number };
}

export interface Articles extends CmsServer {
  readonly size: number;
}

/** Their prices are the numbers below `size`, shuffled. */
export async function startArticles(
  scope: Scope,
  engine: EngineName,
  size: number,
): Promise<Articles> {
  const label = `content, ${engine}: making ${number(size)} entries`;
  const server = await startCms(scope, engine);
  await ok(server.admin.post('/api/admin/schemas', ARTICLE_TYPE));
  let next = 0;
  const fill = async (): Promise<void> => {
    while (next < size) {
      progress(label, next, size);
      const items = Array.from({ length: BULK_ITEMS }, () => articleAt(next++, size));
      await ok(server.admin.post(`${ARTICLES}/bulk`, { items }));
    }
  };
  // PostgreSQL works on one bulk while the server reads the next.
  await Promise.all(engine === 'postgres' ? [fill(), fill()] : [fill()]);
  await expectRows(server, 'entries', size);
  // Autovacuum would otherwise do it in the middle of the rounds.
  if (engine === 'postgres') await server.database.query('vacuum analyze');
  return { ...server, size };
}

export function articleAt(position: number, size: number): Article['data'] {
  const words = [prose(40)];
  if (position % 3 === 0) words.push(COMMON_WORD);
  if (position % (size / PAGE_ROWS) === 0) words.push(RARE_WORD);
  return { title: prose(15), body: words.join(' '), price: (position * 7919) % size };
}
