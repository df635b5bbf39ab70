import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import type { Subscriber } from '../webhooks/subscriber.js';
import { fillLibrary, leavePendingWork } from './library-scenario.js';
import { OPERATOR_SECRET } from './recording.js';
import { Transcript } from './transcript.js';

const CONTENT = '/api/v1/content';

const TYPES = [
  { name: 'author', fields: [{ name: 'email', field_type: 'email', unique: true }] },
  { name: 'tag', with_soft_delete: true, fields: [{ name: 'label', field_type: 'text' }] },
  { name: 'note', fields: [{ name: 'text', field_type: 'text' }] },
  {
    name: 'post',
    display_name: 'Posts',
    with_draft_publish: true,
    fields: [
      { name: 'title', field_type: 'text', required: true, indexed: true },
      { name: 'slug', field_type: 'uid', unique: true },
      { name: 'body', field_type: 'rich_text' },
      { name: 'link', field_type: 'url' },
      {
        name: 'price',
        field_type: 'number',
        indexed: true,
        validation: [{ rule: 'min', params: { min: 0 } }],
      },
      { name: 'pinned', field_type: 'boolean', default: false },
      { name: 'day', field_type: 'date', indexed: true },
      { name: 'at', field_type: 'datetime' },
      { name: 'extra', field_type: 'json' },
      {
        name: 'author',
        field_type: 'relation',
        relation_to: 'author',
        relation_type: 'belongs_to',
      },
      { name: 'tags', field_type: 'relation', relation_to: 'tag', relation_type: 'many_to_many' },
    ],
  },
];

/** Uses a new server as a small team would, and gives its keyed writes and some reads of the end. */
export async function playScenario(cms: CmsProcess, subscriber: Subscriber) {
  const transcript = new Transcript();
  const write = transcript.write.bind(transcript);
  const read = transcript.read.bind(transcript);

  const root = await cms.setUp();
  const editor = await cms.addUser(root, 'editor');
  const viewer = await cms.addUser(root, 'viewer');
  await ok(root.put('/api/admin/config', { values: { IDEMPOTENCY_DATA_TTL: '3650d' } }));
  for (const type of TYPES) await ok(root.post('/api/admin/schemas', type));

  const newKey = async (name: string) => {
    const made = await write(root, name, '/api/admin/api-keys', { name, roles: ['editor'] });
    return Object.assign(cms.anonymous.with({ 'x-api-key': made.raw_key }), { id: made.id });
  };
  const [importer, revoked] = [await newKey('importer'), await newKey('revoked')];
  await ok(root.post(`/api/admin/api-keys/${revoked.id}/revoke`));

  const author = await write(editor, 'author', `${CONTENT}/author`, {
    data: { email: 'ada@example.com' },
  });
  const tags = await write(importer, 'small-bulk', `${CONTENT}/tag/bulk`, {
    items: ['news', 'Größe', '日本語'].map((label) => ({ label })),
  });
  await write(importer, 'large-bulk', `${CONTENT}/note/bulk`, {
    items: Array.from({ length: 20 }, (_, index) => ({ text: `${index} `.padEnd(4096, 'x') })),
  });
  const { id } = await write(editor, 'post', `${CONTENT}/post?_=1`, {
    data: {
      title: 'Première 🎉',
      slug: 'first',
      body: '<p>One &amp; two</p>',
      link: 'https://example.com/a?b=c',
      price: 12.5,
      day: '2030-01-31',
      at: '2030-01-31T12:00:00.123456+02:00',
      extra: { z: [1, null, 6.02e23], a: {} },
      author: author.id,
      tags: [tags[1].id, tags[0].id],
    },
  });
  const post = `${CONTENT}/post/${id}`;
  await ok(editor.patch(post, { data: { price: 9, tags: [tags[0].id, tags[1].id] } }));
  await ok(editor.patch(post, { data: { pinned: true } }));
  await ok(editor.delete(`${CONTENT}/tag/${tags[2].id}`));

  // A second user of one key text, a key that Redis's names must escape, and a stored refusal.
  await write(root, 'post', `${CONTENT}/post`, { data: { title: 'Draft', _status: 'draft' } });
  await write(editor, 'a {key} of 100%', `${CONTENT}/post`, { data: { title: 'Two', price: 100 } });
  await write(editor, 'invalid', `${CONTENT}/post`, { data: { price: -1 } }, 422);

  await write(root, 'tenant', '/api/admin/tenants', { slug: 'acme', name: 'Acme' });
  const acme = root.inTenant('acme');
  await write(acme, 'type', '/api/admin/schemas', TYPES[2], 200);
  await write(acme, 'post', `${CONTENT}/note`, { data: { text: 'Another tenant' } });

  await ok(root.post('/api/admin/tenants', { slug: 'library', name: 'Library' }));
  const librarian = await cms.addUser(root.inTenant('library'), 'admin');
  const content = await fillLibrary(librarian, transcript);

  await cms.restart({ IDEMPOTENCY_SECRETS: OPERATOR_SECRET, IDEMPOTENCY_ENCRYPT: 'true' });
  await write(editor, 'sealed', `${CONTENT}/note`, { data: { text: 'Sealed' } });

  const admin = ['users', 'tenants', 'api-keys', 'schemas', 'audit-log?limit=500'];
  await read(root, [...admin.map((path) => `/api/admin/${path}`), `${CONTENT}/note`]);
  await read(acme, ['/api/admin/schemas', '/api/admin/audit-log', `${CONTENT}/note`]);
  await read(editor, ['/api/admin/auth/me', `${post}/revisions`, `${post}/relations/tags`]);
  await read(importer, [`${CONTENT}/tag`, `${CONTENT}/author`, `${CONTENT}/note/count`]);
  await read(viewer, [`${CONTENT}/post?populate=author,tags`]);
  await read(revoked, [`${CONTENT}/tag`], 401);
  const filters = ['[_status]=draft', '[slug]=first', '[price]=9', '[day]=2030-01-31'];
  await read(
    editor,
    [...filters, `[author]=${author.id}`].map((filter) => `${CONTENT}/post?filters${filter}`),
  );
  const page = await ok(editor.get(`${CONTENT}/post/cursor?limit=1`));
  await read(editor, [`${CONTENT}/post/cursor?limit=1&cursor=${page.next_cursor}`]);

  const { data: keys } = await ok(root.get('/api/admin/idempotency'));
  const { user, refreshToken } = editor;
  const library = { ...content, ...(await leavePendingWork(librarian, transcript, subscriber)) };
  return { ...transcript, keys, library, editor: { email: user.email, refreshToken } };
}
