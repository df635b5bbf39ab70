import { describe, expect, it } from '@jest/globals';
import { ok, type Answer } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { WITH_GATES, closeGate } from './gate-files.js';
import { TestType, belongsTo, field, times } from './support.js';

const TENANTS = '/api/admin/tenants';
const TABLES = ['tenants', 'content_types', 'entries', 'entry_values', 'entry_links', 'audit_log'];

describe.each(inThisRun(ENGINES))('long writes on %s', (engine) => {
  const suite = useCms(engine, WITH_GATES);
  let tenants = 0;

  async function blog(postCount: number) {
    const slug = `blog-${++tenants}`;
    const { id } = await ok(suite.root.post(TENANTS, { slug, name: slug }));
    const admin = suite.root.inTenant(slug);
    const authors = await TestType.define(admin, []);
    const author = await authors.add();
    const byAuthor = belongsTo('author', authors, { required: true, on_delete: 'cascade' });
    const posts = await TestType.define(admin, [byAuthor]);
    const post = await posts.add({ author });
    if (postCount > 1) await posts.addMany(times(postCount - 1, () => ({ author })));
    const remove = () => suite.root.delete(`${TENANTS}/${id}`);
    return { id, admin, authors, author, byAuthor, posts, post, remove };
  }

  const close = (gate: string) => closeGate(suite.cms, gate);

  const everything = () =>
    Promise.all(
      TABLES.map((table) => suite.database.query(`select * from ${table} order by 1, 2`)),
    );

  it('leave nothing behind when they are killed before their end, and can be sent again', async () => {
    const { authors, author, byAuthor, posts, remove } = await blog(1001);
    const added = field('state', 'text', { required: true, indexed: true, default: 'new' });
    const writes: [string, () => Promise<Answer>][] = [
      ['schema.update', () => posts.change([byAuthor, added])],
      ['entry.create', () => posts.bulk(times(600, () => ({ author })))],
      ['entry.delete.1000', () => authors.delete(author)],
      ['tenant.delete', remove],
    ];
    for (const [gate, write] of writes) {
      const before = await everything();
      const { reached, open } = close(gate);
      const cut = write().then(
        ({ status }) => status,
        () => 'cut',
      );
      await reached();
      await suite.cms.restart();
      open();
      expect([gate, await cut]).toEqual([gate, 'cut']);
      expect(await everything()).toEqual(before);

      await ok(write());
      expect(await everything()).not.toEqual(before);
    }
  }, 300_000);

  // SQLite has one writer at a time, so only here can two requests hold locks.
  if (engine !== 'postgres') return;

  /** Stops `first` at a gate, starts `second`, and lets go once that has to wait. */
  async function overlap(gate: string, first: () => Promise<Answer>, second: typeof first) {
    const { reached, open } = close(gate);
    const earlier = first();
    await reached();
    const later = second();
    await eventually(async () => {
      expect(await suite.database.query('select 1 from pg_locks where not granted')).not.toEqual(
        [],
      );
    }).finally(open);
    return [(await earlier).status, (await later).status];
  }

  it('delete a tenant in which an entry is being created', async () => {
    const { author, posts, remove } = await blog(1);
    expect(await overlap('entry.create', () => posts.post({ author }), remove)).toEqual([201, 204]);
  });

  it('delete a tenant in which a type is being changed', async () => {
    const { byAuthor, posts, remove } = await blog(1);
    const change = () => posts.change([byAuthor, field('title')]);
    expect(await overlap('schema.update', change, remove)).toEqual([200, 204]);
  });

  it('delete a tenant in which an API key is being revoked', async () => {
    const { admin, remove } = await blog(1);
    const key = await ok(admin.post('/api/admin/api-keys', { name: 'CI', roles: ['viewer'] }));
    const revoke = () => admin.post(`/api/admin/api-keys/${key.id}/revoke`);
    expect(await overlap('api_key.revoke', revoke, remove)).toEqual([204, 204]);
  });

  it('tell a write that waited for its tenant to be deleted that the type is gone', async () => {
    const { author, posts, remove } = await blog(1);
    expect(await overlap('tenant.delete', remove, () => posts.post({ author }))).toEqual([
      204, 404,
    ]);
  });

  it('cascade past a writer that takes the same entries in the opposite order', async () => {
    const { admin, authors, author, posts, post } = await blog(1);
    const comments = await TestType.define(admin, [
      belongsTo('post', posts, { required: true, on_delete: 'cascade' }),
      belongsTo('author', authors),
    ]);
    const comment = () => comments.post({ post, author });
    expect(await overlap('target', comment, () => authors.delete(author))).toEqual([201, 204]);
    expect(await comments.count()).toBe(0);
  });
});
