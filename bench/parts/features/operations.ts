import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once, EventEmitter } from 'node:events';
import sharp from 'sharp';
import { ok, type ApiClient } from '../../../test/support/api-client.js';
import { multipart } from '../../../test/support/multipart.js';
import type { Subscriber } from '../../../test/webhooks/subscriber.js';
import { prose } from '../../rig/prose.js';

const PAGES = '/api/v1/content/page';
const PARAGRAPH_BYTES = 500;

export interface Site {
  readonly admin: ApiClient;
  readonly subscriber: Subscriber;
}

export type Call = () => Promise<unknown>;

/** Makes what one call needs at this size, and gives the call, which alone is timed. */
type Prepare = (site: Site, size: number) => Promise<Call>;

export interface Operation {
  readonly unit: string;
  readonly sizes: readonly [small: number, large: number];
  readonly prepare: Prepare;
}

interface Stored {
  id: string;
  url: string;
}

export async function defineSite(admin: ApiClient): Promise<void> {
  await ok(admin.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
  const post = {
    name: 'post',
    field_type: 'relation',
    relation_to: 'post',
    relation_type: 'belongs_to',
  };
  const quote = { name: 'quote', fields: [{ name: 'text', field_type: 'text' }, post] };
  await ok(admin.post('/api/admin/components', quote));
  const fields = [
    { name: 'title', field_type: 'text', localized: true },
    { name: 'slug', field_type: 'uid', from: 'title' },
    { name: 'body', field_type: 'rich_text', format: 'html', localized: true },
    { name: 'blocks', field_type: 'blocks', components: ['quote'] },
  ];
  await ok(admin.post('/api/admin/schemas', { name: 'page', with_draft_publish: true, fields }));
}

export function article(kilobytes: number): { title: string; body: string } {
  const paragraph = (): string => `<p>${prose(PARAGRAPH_BYTES)} <b>${prose(10)}</b></p>`;
  const paragraphs = Array.from({ length: (kilobytes * 1000) / PARAGRAPH_BYTES }, paragraph);
  return { title: prose(40), body: paragraphs.join('') };
}

export async function create(admin: ApiClient, data: object, path = PAGES): Promise<string> {
  return ((await ok(admin.post(path, { data }))) as Stored).id;
}

async function blocks(admin: ApiClient, count: number): Promise<object> {
  const items = Array.from({ length: count }, () => ({ title: prose(40) }));
  const posts = (await ok(admin.post('/api/v1/content/post/bulk', { items }))) as Stored[];
  return { blocks: posts.map(({ id }) => ({ _type: 'quote', text: prose(100), post: id })) };
}

async function upload(admin: ApiClient, filename: string, content: Buffer): Promise<Stored> {
  const { body, headers } = multipart(['file', { filename, content }]);
  return ((await ok(admin.post('/api/v1/media', body, { headers }))) as [Stored])[0];
}

function photo(megapixels: number): Promise<Buffer> {
  const side = Math.round(1000 * Math.sqrt(megapixels));
  const raw = { width: 200, height: 200, channels: 3 } as const;
  return sharp(randomBytes(200 * 200 * 3), { raw })
    .resize(side, side)
    .jpeg()
    .toBuffer();
}

/** An operation on a stored article, with another article of that size to send. */
function onArticle(call: (site: Site, path: string, data: object) => Promise<unknown>): Operation {
  const prepare: Prepare = async (site, size) => {
    const [path, data] = [`${PAGES}/${await create(site.admin, article(size))}`, article(size)];
    return () => call(site, path, data);
  };
  return { unit: 'KB of HTML', sizes: [2, 200], prepare };
}

function onBlocks(prepare: (admin: ApiClient, data: object) => ReturnType<Prepare>): Operation {
  return {
    unit: 'blocks',
    sizes: [10, 1000],
    prepare: async ({ admin }, size) => prepare(admin, await blocks(admin, size)),
  };
}

export const OPERATIONS: Record<string, Operation> = {
  Create: onArticle(({ admin }, _, data) => create(admin, data)),
  Update: onArticle(({ admin }, path, data) => ok(admin.put(path, { data }))),
  Translate: onArticle(({ admin }, path, data) => ok(admin.put(`${path}?locale=fr`, { data }))),
  'Read with a fallback': onArticle(({ admin }, path) => ok(admin.get(`${path}?locale=fr`))),
  'Save a draft and publish it': onArticle(async ({ admin }, path, data) => {
    await ok(admin.put(`${path}/draft`, { data }));
    await ok(admin.put(`${path}/publish`));
  }),
  Delete: onArticle(({ admin }, path) => ok(admin.delete(path))),
  'Create with blocks that name entries': onBlocks((admin, data) =>
    Promise.resolve(() => create(admin, data)),
  ),
  'Populate those blocks': onBlocks(async (admin, data) => {
    const id = await create(admin, data);
    return () => ok(admin.get(`${PAGES}/${id}?populate=blocks.post`));
  }),
  'A batch of creates': {
    unit: 'operations',
    sizes: [2, 100],
    prepare: ({ admin }, length) => {
      const operations = Array.from({ length }, () => ({
        op: 'create',
        type: 'page',
        data: article(1),
      }));
      return Promise.resolve(() => ok(admin.post('/api/v1/batch', { operations })));
    },
  },
  Search: {
    unit: 'words',
    sizes: [1, 8],
    prepare: async ({ admin }, words) => {
      const title = prose(200);
      const id = await create(admin, { title });
      const q = encodeURIComponent(title.split(' ').slice(0, words).join(' '));
      return async () =>
        assert((await admin.get(`${PAGES}?q=${q}&fields=title`)).text.includes(id));
    },
  },
  'Upload a photo': {
    unit: 'megapixels',
    sizes: [1, 24],
    prepare: async ({ admin }, size) => {
      const content = await photo(size);
      return () => upload(admin, 'photo.jpg', content);
    },
  },
  "A photo's first request at 640 pixels": {
    unit: 'megapixels',
    sizes: [1, 24],
    prepare: async ({ admin }, size) => {
      const { url } = await upload(admin, 'photo.jpg', await photo(size));
      return () => ok(admin.get(`${url}?w=640`));
    },
  },
};

/** Apart from the others, since a subscription makes every later write do more. */
export const DELIVERY = onArticle(async ({ admin, subscriber }, path, data) => {
  const updates = new EventEmitter();
  subscriber.answer = (response, { text }) => {
    response.writeHead(204).end();
    if (text.includes('after_update')) updates.emit('arrived');
  };
  await Promise.all([
    once(updates, 'arrived', { signal: AbortSignal.timeout(30_000) }),
    ok(admin.put(path, { data })),
  ]);
});
