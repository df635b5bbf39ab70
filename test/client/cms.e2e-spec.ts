import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import SwaggerParser from '@apidevtools/swagger-parser';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Ajv } from 'ajv';
import { createClient, type Client } from '../../src/client/index.js';
import { onceward } from '../ops/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { COMPONENTS, defineSchema, LOCALES, TYPES } from './schema.js';

const suite = useCms('sqlite');
const cwd = mkdtempSync(join(tmpdir(), 'onceward-types-'));
let apiKey: string;
let cms: Client;

beforeAll(async () => {
  apiKey = await defineSchema(suite.root);
  cms = createClient({ url: suite.cms.apiUrl, apiKey });
});
afterAll(() => rmSync(cwd, { recursive: true }));

describe('the client', () => {
  it('creates, filters, counts and pages', async () => {
    const notes = cms.entries('note');
    const made = await notes.createMany(['a', 'b', 'c', 'd,e', null].map((text) => ({ text })));
    const textsOf = (entries: { data: any }[]) => entries.map(({ data }) => data.text ?? null);
    const filters = { or: [{ text: { in: ['a', 'd,e'] } }, { text: null }] };
    expect(textsOf(await notes.list({ filters, sort: ['text', '-id'] }))).toEqual([
      'a',
      'd,e',
      null,
    ]);
    expect(await notes.count({ filters })).toBe(3);
    expect(await notes.page({ limit: 1, sort: 'text' })).toEqual({ data: [made[0]], total: 5 });
    const all = [];
    for await (const note of notes.all({ limit: 2, sort: 'id' })) all.push(note);
    expect(all).toEqual(made);
  });

  it('changes an entry once, though each first response is lost', async () => {
    const answered = new Set();
    const lossy = createClient({
      url: suite.cms.apiUrl,
      apiKey,
      retryDelayMs: 0,
      async fetch(input, init) {
        const response = await fetch(input, init);
        const key = new Headers(init.headers).get('Idempotency-Key');
        if (answered.size === answered.add(key).size) return response;
        throw new TypeError('The response was lost');
      },
    });
    const articles = lossy.entries('article');
    const { id } = await articles.create({ title: 'Once' });
    await articles.increment(id, { views: 2 });
    const updated = await articles.update(id, { tone: 'dry' }, { version: 2 });
    expect(updated).toMatchObject({ version: 3, data: { slug: 'once', views: 2, tone: 'dry' } });
    await articles.delete(id);
    const file = await lossy.upload(new File(['bytes'], 'once.txt'), {
      alt_text: 'Alt',
      public: true,
    });
    expect(await (await fetch(lossy.fileUrl(file, 640))).text()).toBe('bytes');
    expect(await cms.request('/api/v1/media')).toMatchObject({
      data: [{ filename: 'once.txt', alt_text: 'Alt' }],
    });
    await expect(articles.get(id)).rejects.toMatchObject({ name: 'ApiError', status: 404 });
  });

  it('translates, drafts and publishes, and names the field at fault', async () => {
    const articles = cms.entries('article');
    const [{ id }] = await cms.batch([{ op: 'create', type: 'article', data: { title: 'Hello' } }]);
    await articles.update(id, { title: 'Salut' }, { locale: 'fr' });
    await articles.saveDraft(id, { title: 'Bonjour' }, { locale: 'fr' });
    const titles = () =>
      Promise.all(
        ['en', 'fr'].map(async (locale) => (await articles.get(id, { locale })).data.title),
      );
    expect(await titles()).toEqual(['Hello', 'Salut']);
    await articles.publish(id, { locale: 'fr' });
    expect(await titles()).toEqual(['Hello', 'Bonjour']);
    await expect(articles.unpublish(id, { version: 1 })).rejects.toMatchObject({ status: 412 });
    await expect(articles.increment(id, { views: -1 })).rejects.toMatchObject({
      status: 422,
      errors: [{ field: 'views', code: 'min', message: expect.stringMatching(/^views /) }],
    });
  });
});

describe('onceward types', () => {
  const types = (...args: string[]) => onceward(['types', ...args], { cwd });
  const token = () => suite.root.headers.authorization!.replace('Bearer ', '');

  it('writes the same from a server as from files, as an editor may have saved them', async () => {
    const write = (path: string, json: object) =>
      writeFileSync(join(cwd, path), `\ufeff${JSON.stringify(json)}`);
    for (const [folder, definitions] of Object.entries({ types: TYPES, components: COMPONENTS })) {
      mkdirSync(join(cwd, folder));
      for (const definition of definitions) write(`${folder}/${definition.name}.json`, definition);
    }
    write('locales.json', LOCALES);
    const [served] = await Promise.all([
      types('--url', suite.cms.adminUrl, '--token', token()),
      types('--dir', '.', '--out', 'types.ts'),
    ]);
    expect(served.stdout).toContain('tone: { type: "text"; values: "dry" | "say \\"hi\\"" };');
    expect(readFileSync(join(cwd, 'types.ts'), 'utf8')).toBe(served.stdout);
  });

  it('names the cause of a failure', async () => {
    const failures = await Promise.all([
      types(),
      types('--dir', 'types'),
      types('--url', suite.cms.apiUrl, '--token', token()),
    ]);
    const causes = ['either --url or --dir', 'no folder named types', 'is not the Admin API'];
    expect(failures).toMatchObject(
      causes.map((cause) => ({ code: 1, stderr: expect.stringContaining(cause) })),
    );
  });
});

describe("the Content API's description", () => {
  const describedFor = async (key: object, query = '?types=true') => {
    const { raw_key } = await ok(suite.root.post('/api/admin/api-keys', { name: 'key', ...key }));
    return ok(
      suite.cms.anonymous.with({ 'x-api-key': raw_key }).get(`/api/v1/openapi.json${query}`),
    );
  };

  it('is valid OpenAPI, whose schemas fit real entries and refuse wrong values', async () => {
    const document = await describedFor({ roles: ['editor'] });
    await SwaggerParser.validate(structuredClone(document), { resolve: { external: false } });
    const ajv = new Ajv({ strict: false, validateFormats: false }).addSchema(document, 'api');
    const fits = (name: string, value: unknown) =>
      ajv.validate(`api#/components/schemas/article.${name}`, value);
    const author = await cms.entries('author').create({ name: 'Ann' });
    const data = {
      title: 'Fit',
      tone: null,
      tags: ['a'],
      author: author.id,
      body: [{ _type: 'quote', text: 'Hi' }],
    };
    const { id } = await cms.entries('article').create(data);
    expect(fits('WriteEntry', { data })).toBe(true);
    expect(fits('Entry', await cms.entries('article').get(id, { populate: ['*'] }))).toBe(true);
    for (const wrong of [
      { title: null },
      { views: 0.5 },
      { tone: 'wet' },
      { body: [{ _type: 'other' }] },
    ]) {
      expect([wrong, fits('Input', wrong)]).toEqual([wrong, false]);
    }
    expect(JSON.stringify(document.paths['/api/v1/content/article/{id}'].get)).toContain(
      'schemas/article.Entry',
    );
  });

  it('has only the types and fields that the caller may see, and none unless asked', async () => {
    const limited = await describedFor({ roles: ['viewer'], schemas: ['article'] });
    const { schemas } = limited.components;
    expect(schemas['article.Input'].properties).toHaveProperty('tone');
    expect(Object.keys(schemas['article.quote.Data'].properties)).toEqual(['text']);
    expect(JSON.stringify(limited)).not.toMatch(/content\/note|"fee"|"\/api\/admin/);
    expect(JSON.stringify(await describedFor({ roles: ['editor'] }, ''))).not.toContain('article.');
  });
});

it('gives up on a silent server though the garbage collector runs meanwhile', () => {
  const program = `
    import { createOnceFetch } from '${new URL('../../dist/client/index.js', import.meta.url).href}';
    const silent = (_, { signal }) => new Promise((_, reject) => (signal.onabort = reject));
    setInterval(gc, 20);
    const send = createOnceFetch({ fetch: silent, deadlineMs: 300 });
    console.log(await send('http://127.0.0.1/').catch(({ name }) => name));
    process.exit();`;
  // Only optimised code lets go of the variables that it no longer reads.
  const args = ['--expose-gc', '--always-turbofan', '--input-type=module', '-e', program];
  const output = execFileSync(process.execPath, args, { encoding: 'utf8', timeout: 20_000 });
  expect(output).toBe('GaveUpError\n');
});
