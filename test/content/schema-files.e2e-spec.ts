import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect, it } from '@jest/globals';
import { ok, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { SCHEMAS, TestType, belongsTo, expectConflict, expectRefused, field } from './support.js';

const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));
const FILES = '/api/admin/schema-files';
const COMPONENTS = '/api/admin/components';
const LOCALES = '/api/admin/localization/locales';
const RULES = '/api/admin/permissions';

const renamed = (from: string, to: object) => ({ ...to, renamed_from: from });
const typeFile = (name: string, ...fields: object[]) => ({
  [`types/${name}.json`]: { name, fields },
});

const pull = async (client: ApiClient) => (await ok(client.get(FILES))).files;
const diff = (client: ApiClient, files: object, query = '') =>
  client.post(`${FILES}/diff?${query}`, { files });

async function apply(client: ApiClient, files: object, query = '') {
  const { plan } = await ok(diff(client, files));
  return client.post(`${FILES}/apply?plan=${plan}${query}`, { files });
}

describe.each(inThisRun(ENGINES))('schema as code on %s', (engine) => {
  const suite = useCms(engine);
  let tenants = 0;

  async function newTenant() {
    const slug = `tenant-${++tenants}`;
    await ok(suite.root.post('/api/admin/tenants', { slug, name: slug }));
    return Object.assign(suite.root.inTenant(slug), { slug });
  }

  it('carries renames, a swap, a required field and a changed component, with every value', async () => {
    const [laptop, staging, production] = [await newTenant(), await newTenant(), await newTenant()];
    const body = field('body', 'blocks', { components: ['quote'] });
    const title = field('title', 'text', { localized: true });
    const author = belongsTo('author', { name: 'person' });
    const [post, person] = [new TestType(laptop, 'post'), new TestType(laptop, 'person')];
    await ok(laptop.put(LOCALES, { enabled_locales: ['en', 'fr'] }));
    await ok(laptop.post(COMPONENTS, { name: 'quote', fields: [field('text')] }));
    await ok(person.change([]));
    await ok(post.change([title, field('a'), field('b'), body, author]));
    await ok(
      person.change([belongsTo('posts', post, { relation_type: 'has_many', via: 'author' })]),
    );
    await ok(
      laptop.post(RULES, {
        role: 'intern',
        schema_name: 'post',
        actions: ['read'],
        field_mask: ['a'],
      }),
    );

    const first = await pull(laptop);
    const stored: { site: ApiClient; id: string; by: string }[] = [];
    for (const site of [staging, production]) {
      await ok(site.post(`${FILES}/apply`, { files: first }));
      expect(JSON.stringify(await pull(site))).toBe(JSON.stringify(first));
      const by = await person.as(site).add();
      const id = await post
        .as(site)
        .add({ title: 'T', a: 'A', b: 'B', body: [{ _type: 'quote', text: 'Q' }], author: by });
      await ok(post.as(site).put(`${id}?locale=fr`, { title: 'F' }));
      stored.push({ site, id, by });
    }

    // Staging gets each step, and production only the last.
    const swap = [renamed('a', field('b')), renamed('b', field('a'))];
    const writer = belongsTo('writer', person);
    await ok(
      post.changeFirstVersion([
        renamed('title', field('heading')),
        ...swap,
        body,
        renamed('author', writer),
      ]),
    );
    await ok(apply(staging, await pull(laptop)));
    const rank = field('rank', 'integer', { required: true, default: 0 });
    await ok(
      post.change([
        renamed('heading', field('headline')),
        field('title'),
        field('b'),
        field('a'),
        body,
        writer,
        rank,
      ]),
    );
    const source = field('source', 'text', { required: true, default: 'unknown' });
    await ok(
      laptop.post(COMPONENTS, { name: 'quote', fields: [renamed('text', field('words')), source] }),
    );
    const last = await pull(laptop);

    const { changes, refusals } = await ok(diff(production, last));
    expect(refusals).toEqual([]);
    expect(changes).toContainEqual({
      file: 'types/post.json',
      action: 'rename',
      description: 'rename the field title to headline, with its values',
    });
    expect(await pull(production)).toEqual(first);
    for (const { site, id, by } of stored) {
      await ok(apply(site, last));
      expect(await ok(site.post(`${FILES}/apply`, { files: last }))).toEqual({ changes: [] });
      expect(JSON.stringify(await pull(site))).toBe(JSON.stringify(last));
      expect(await post.as(site).data(id)).toEqual({
        headline: 'T',
        a: 'B',
        b: 'A',
        body: [{ _type: 'quote', words: 'Q', source: 'unknown' }],
        rank: 0,
        writer_id: by,
      });
      expect((await post.as(site).data(id, '?locale=fr')).headline).toBe('F');
      expect(await ok(site.get(RULES))).toMatchObject([{ field_mask: ['b'] }]);
    }

    await ok(apply(production, first, '&allow_removals=true'));
    expect(await post.as(production).data(stored[1]!.id)).toMatchObject({
      title: 'T',
      a: 'A',
      b: 'B',
    });
  });

  it('says why it would be refused, and then changes nothing', async () => {
    const site = await newTenant();
    const files = { ...typeFile('one', field('a')), ...typeFile('two', field('a')) };
    await ok(apply(site, files));
    for (const name of ['one', 'two']) await new TestType(site, name).add({ a: 'text' });
    const before = await pull(site);

    const numbers = {
      ...typeFile('one', field('a', 'number')),
      ...typeFile('two', field('a', 'number')),
    };
    expect((await ok(diff(site, numbers))).refusals).toEqual([
      expect.stringMatching(/entries of one .* a must be a number/),
      expect.stringMatching(/entries of two .* a must be a number/),
    ]);
    const badRule = {
      ...files,
      ...typeFile('one', field('b', 'text', { id: 'a' })),
      'locales.json': { enabled_locales: ['en', 'de'] },
      'access-rules.json': [{ role: 'intern', schema_name: 'one', actions: [], field_mask: ['c'] }],
    };
    await expectRefused(apply(site, badRule), 422, 'access-rules.json: 0.field_mask');
    await expectConflict(
      apply(site, typeFile('one', field('a')), '&allow_removals=true'),
      /two still has entries/,
    );
    expect(await pull(site)).toEqual(before);
    expect(await ok(new TestType(site, 'one').get())).toMatchObject([{ data: { a: 'text' } }]);
  });

  it('names each file that is at fault', async () => {
    const files = {
      'types/a.json': { name: 'a', fields: [], public_raed: true },
      'types/b.json': { name: 'b', fields: [] },
      'types/copy.json': { name: 'b', fields: [] },
      'components/c.json': { name: 'c', fields: [field('a', 'words')] },
      'access-rules.json': [{ role: 'intern' }],
      'notes.json': {},
    };
    const { body } = await diff(suite.root, files);
    expect(body.errors.map((error: { field: string }) => error.field)).toEqual([
      'types/a.json: public_raed',
      'types/copy.json: name',
      'components/c.json: fields.0.field_type',
      'access-rules.json: 0.schema_name',
      'access-rules.json: 0.actions',
      'files',
    ]);
  });

  it('needs a flag for each kind of removal, and another to erase translations', async () => {
    const site = await newTenant();
    const title = field('title', 'text', { localized: true });
    const kept = typeFile('post', title, field('pay', 'text', { private: true }));
    const files = {
      ...kept,
      ...typeFile('spare'),
      'components/part.json': { name: 'part', fields: [] },
      'locales.json': { enabled_locales: ['en', 'fr'] },
      'access-rules.json': [{ role: 'intern', schema_name: '*', actions: ['read'] }],
    };
    await ok(apply(site, files));
    const post = new TestType(site, 'post');
    await ok(post.put(`${await post.add()}?locale=fr`, { title: 'F' }));

    const english = { ...files, 'locales.json': { enabled_locales: ['en'] } };
    for (const less of [
      { ...files, ...typeFile('post', title) },
      { ...files, 'types/spare.json': undefined },
      { ...files, 'components/part.json': undefined },
      { ...files, 'access-rules.json': [] },
      english,
    ]) {
      await expectConflict(apply(site, less), /would remove .* add \?allow_removals/);
    }
    await expectConflict(apply(site, english, '&allow_removals=true'), /discard_translations/);
    await ok(apply(site, english, '&allow_removals=true&discard_translations=true'));
    await ok(apply(site, typeFile('post', title), '&allow_removals=true'));
    expect(await ok(site.get(RULES))).toHaveLength(1);
    expect((await ok(diff(site, typeFile('post', title, field('pay'))))).changes).toMatchObject([
      { action: 'add' },
      { description: 'change the private values left under pay to public' },
    ]);
  });

  // The command is the same on either database.
  if (engine !== 'sqlite') return;

  describe('the command', () => {
    const cwd = mkdtempSync(join(tmpdir(), 'onceward-schema-'));
    afterAll(() => rmSync(cwd, { recursive: true }));

    function run(...args: string[]): Promise<{ code: unknown; text: string }> {
      const env = { ONCEWARD_TOKEN: suite.root.headers.authorization!.replace('Bearer ', '') };
      const all = [MAIN, 'schema', '--url', suite.cms.adminUrl, ...args];
      return new Promise((resolve) => {
        execFile(process.execPath, all, { cwd, env }, (error, out, err) =>
          resolve({ code: error?.code ?? 0, text: out + err }),
        );
      });
    }

    async function expectRun(args: string[], code: number, text: RegExp) {
      expect(await run(...args)).toEqual({ code, text: expect.stringMatching(text) });
    }

    it('applies only what its last diff showed', async () => {
      const site = await newTenant();
      const on = (...args: string[]) => [...args, '--tenant', site.slug];
      const path = (name: string) => join(cwd, 'schema/types', name);
      const post = new TestType(site, 'post');
      await ok(post.change([field('title'), field('old')]));
      await ok(site.post(SCHEMAS, { name: 'Post', fields: [] }));
      const id = await post.add({ title: 'T' });
      mkdirSync(path(''), { recursive: true });
      writeFileSync(path('gone.json'), '{"name": "gone", "fields": []}');

      await expectRun(on('pull'), 0, /Deleted types\/gone.json/);
      expect([existsSync(path('gone.json')), existsSync(path('Post.json'))]).toEqual([false, true]);
      const pulled = { name: 'post', fields: [field('title'), field('old')] };
      expect(readFileSync(path('post-2.json'), 'utf8')).toBe(
        `${JSON.stringify(pulled, null, 2)}\n`,
      );

      const edited = { name: 'post', fields: [renamed('title', field('headline'))] };
      writeFileSync(path('post-2.json'), `\ufeff${JSON.stringify(edited)}`);
      await expectRun(on('apply'), 1, /run a diff first/);
      await expectRun(
        on('diff', '--check'),
        3,
        /rename the field title to headline[^]*needs --allow-removals/,
      );
      await expectRun(on('apply'), 1, /remove the field old .* add --allow-removals/);
      await ok(post.change([field('title'), field('old'), field('theirs')]));
      await expectRun(
        on('apply', '--allow-removals'),
        1,
        /server's schema has changed since the diff/,
      );
      await expectRun(on('diff'), 0, /remove the field theirs/);
      writeFileSync(path('new.json'), '{"name": "new", "fields": []}');
      await expectRun(on('apply', '--allow-removals'), 1, /files have changed since the diff/);
      rmSync(path('new.json'));
      await expectRun(on('apply', '--allow-removals'), 0, /Applied/);
      expect(await post.data(id)).toEqual({ headline: 'T' });
      await expectRun(on('diff', '--check'), 0, /has the schema of these files/);

      writeFileSync(
        path('post-2.json'),
        JSON.stringify({ name: 'post', fields: [field('headline', 'date')] }),
      );
      await expectRun(on('diff'), 1, /Would be refused: .*headline must be a date/);
      writeFileSync(path('post-2.json'), '{,}');
      await expectRun(on('diff'), 1, /post-2.json is not JSON/);
    });

    it('has help, and says what is wrong with its use', async () => {
      await expectRun(['apply', '--help'], 0, /Exit codes/);
      await expectRun(['push'], 2, /one of pull, diff and apply/);
      await expectRun(['apply', '--check'], 2, /doesn't take --check/);
      await expectRun(['apply', '--dir', 'nowhere'], 1, /nowhere has no schema files/);
      await expectRun(['pull', '--url', suite.cms.apiUrl], 1, /the Admin API\?/);
    });
  });
});
