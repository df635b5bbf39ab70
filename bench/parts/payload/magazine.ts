import sharp from 'sharp';
import { ApiClient, ok } from '../../../test/support/api-client.js';
import { multipart } from '../../../test/support/multipart.js';
import type { CmsServer } from '../../rig/cms-server.js';
import type { Side } from '../../rig/posts-load.js';
import { prose } from '../../rig/prose.js';

const AUTHORS = 40;
const CATEGORIES = 30;
const CATEGORIES_EACH = 3;

type Id = string | number;

/** How one side stores an entry and a file. */
interface Store {
  create(type: string, data: object): Promise<Id>;
  upload(form: ReturnType<typeof multipart>): Promise<Id>;
}

export const pagePath = (rows: number): string =>
  `/api/v1/content/article?limit=${rows}&populate=author.avatar,categories`;

/** Whether each row has its avatar's record, and the names of all its categories. */
export function isPopulated(body: string, rows: number): boolean {
  const count = (pattern: RegExp): number => body.match(pattern)?.length ?? 0;
  return (
    count(/"filename":"avatar/g) === rows && count(/"name":"Category/g) === rows * CATEGORIES_EACH
  );
}

export async function seedOnceward({ admin }: CmsServer, articles: number): Promise<void> {
  const text = (name: string): object => ({ name, field_type: 'text' });
  const relation = (name: string, relation_to: string, relation_type: string): object => ({
    name,
    field_type: 'relation',
    relation_to,
    relation_type,
  });
  const types = {
    category: [text('name')],
    author: [text('name'), { name: 'avatar', field_type: 'media' }],
    article: [
      text('title'),
      { name: 'body', field_type: 'rich_text' },
      relation('author', 'author', 'belongs_to'),
      relation('categories', 'category', 'many_to_many'),
    ],
  };
  for (const [name, fields] of Object.entries(types)) {
    await ok(admin.post('/api/admin/schemas', { name, fields }));
  }
  await seed(articles, {
    create: async (type, data) => idOf(await ok(admin.post(`/api/v1/content/${type}`, { data }))),
    upload: async ({ body, headers }) =>
      idOf(((await ok(admin.post('/api/v1/media', body, { headers }))) as unknown[])[0]),
  });
}

export function seedPayload({ apiUrl, authorization }: Side, articles: number): Promise<void> {
  const client = new ApiClient({ apiUrl, adminUrl: apiUrl }, { authorization });
  const post = async (type: string, body: unknown, headers = {}): Promise<Id> =>
    idOf(
      ((await ok(client.post(`/api/${type}?depth=0`, body, { headers }))) as { doc: unknown }).doc,
    );
  return seed(articles, {
    create: post,
    upload: ({ body, headers }) => post('media', body, headers),
  });
}

const idOf = (record: unknown): Id => (record as { id: Id }).id;

/** Neighbouring articles have different authors, so a page shares little. */
async function seed(articles: number, store: Store): Promise<void> {
  const categories: Id[] = [];
  for (let at = 0; at < CATEGORIES; at++) {
    categories.push(await store.create('category', { name: `Category ${at}` }));
  }
  const square = { width: 96, height: 96, channels: 3, background: '#369' } as const;
  const content = await sharp({ create: square }).png().toBuffer();
  const authors: Id[] = [];
  for (let at = 0; at < AUTHORS; at++) {
    const avatar = await store.upload(
      multipart(['file', { filename: `avatar${at}.png`, content }]),
    );
    authors.push(await store.create('author', { name: `Author ${at}`, avatar }));
  }
  for (let at = 0; at < articles; at++) {
    await store.create('article', {
      title: prose(40),
      body: prose(1000),
      author: authors[at % AUTHORS],
      categories: Array.from(
        { length: CATEGORIES_EACH },
        (_, n) => categories[(at + 7 * n) % CATEGORIES],
      ),
    });
  }
}
