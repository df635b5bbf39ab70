import { readFileSync } from 'node:fs';
import SwaggerParser from '@apidevtools/swagger-parser';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Ajv } from 'ajv';
import { useBrowser } from '../console/browser.js';
import { file, upload } from '../media/support.js';
import { captured } from '../capture/support.js';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { useCms } from '../support/cms-suite.js';
import { strand } from '../support/routes/stranded.js';
import { API_TYPES, apiTypesOf } from './api-types.js';
import { A_POST } from './support.js';

const DOCUMENT = '/api/admin/openapi.json';

/** Each operation, by a name such as `POST /api/admin/users`. */
function operationsOf(document: any): [string, any][] {
  return Object.entries<any>(document.paths).flatMap(([path, item]) =>
    Object.entries<any>(item)
      .filter(([member]) => member !== 'servers')
      .map(([method, operation]): [string, any] => [`${method.toUpperCase()} ${path}`, operation]),
  );
}

const takesKey = (operation: any) =>
  operation.parameters.some(({ name }: any) => name === 'Idempotency-Key');
const keyed = (document: any) =>
  operationsOf(document).flatMap(([name, operation]) => (takesKey(operation) ? [name] : []));

describe('the API reference', () => {
  // At this level Nest logs each route that it serves.
  const suite = useCms('sqlite', { env: { LOG_LEVEL: 'debug' } });
  let document: any;
  beforeAll(async () => void (document = await ok(suite.cms.anonymous.get(DOCUMENT))));

  it('is valid OpenAPI, with an id, a summary and a success for each operation', async () => {
    await SwaggerParser.validate(structuredClone(document), { resolve: { external: false } });
    const operations = operationsOf(document).map(([, operation]) => operation);
    expect(new Set(operations.map((each) => each.operationId)).size).toBe(operations.length);
    expect(operations.filter((each) => !each.summary)).toEqual([]);
    for (const { responses } of operations) expect(Object.keys(responses)[0]).toMatch(/^20/);
  });

  it("is what the console's types were written from: if not, run npm run api:types", async () => {
    expect(readFileSync(API_TYPES, 'utf8')).toBe(await apiTypesOf(document));
  });

  it('describes stored data as any object, whatever class carries it', () => {
    const { EntryDto, RevisionDto, JsonText } = document.components.schemas;
    for (const { properties } of [EntryDto, RevisionDto]) {
      const description = expect.any(String);
      expect(properties.data).toEqual({ type: 'object', additionalProperties: true, description });
    }
    expect(JsonText).toBeUndefined();
  });

  it('has every route of the application, but for its own page', () => {
    const served = suite.cms.logs
      .map(({ msg }) => /^Mapped \{(.+), (\w+)\} route/.exec(msg))
      .flatMap((match) => (match ? [`${match[2]} ${match[1]!.replace(/:(\w+)/g, '{$1}')}`] : []))
      .filter((route) => !/\*|\/docs/.test(route));
    expect(served).toContain('GET /api/admin/idempotency/{key}');
    expect(new Set(operationsOf(document).map(([name]) => name))).toEqual(new Set(served));
  });

  it('asks for credentials exactly where the server does', async () => {
    for (const [name, { security }] of operationsOf(document)) {
      const [method, path] = name.replace(/\{\w+\}/g, 'x').split(' ');
      const { status } = await suite.cms.anonymous.send(method!, path!);
      // Whether a download needs them depends on its file.
      if (name.endsWith('{filename}')) expect(security).toContainEqual({});
      else expect([name, security.length > 0]).toEqual([name, status === 401]);
    }
  });

  it('has schemas that real requests and answers fit, member for member', async () => {
    const strict = structuredClone(document);
    for (const schema of Object.values<any>(strict.components.schemas)) {
      schema.additionalProperties = false;
    }
    const operations = new Map(operationsOf(await SwaggerParser.dereference(strict)));
    const ajv = new Ajv({ strict: false, validateFormats: false });
    const expectToFit = (name: string, { content }: any, value: unknown) => {
      ajv.validate(content['application/json'].schema, value);
      expect([name, ajv.errors]).toEqual([name, null]);
    };
    const values: Record<string, string> = { type: 'post', name: 'post', key: 'k', field: 'next' };
    const call = async (name: string, body?: object, key?: string) => {
      const [method, path] = name.replace(/\{(\w+)\}/g, (_, part) => values[part]!).split(' ');
      const answer = await suite.root.send(method!, path!, body, { key });
      const { requestBody, responses } = operations.get(name);
      if (body && answer.status < 300) expectToFit(name, requestBody, body);
      expectToFit(name, responses[answer.status], answer.body);
      return answer;
    };

    const credentials = { email: ROOT_EMAIL, password: PASSWORD };
    const fields = [
      {
        name: 'title',
        field_type: 'text',
        default: 'Untitled',
        validation: [{ rule: 'min', params: { min: 1 } }],
      },
      { name: 'next', field_type: 'relation', relation_to: 'post', relation_type: 'many_to_many' },
    ];
    await ok(call('POST /api/admin/auth/login', credentials));
    await ok(call('POST /api/v1/auth/token', credentials));
    await ok(call('POST /api/admin/schemas', { name: 'post', fields, with_draft_publish: true }));
    await ok(call('POST /api/admin/components', { name: 'post', fields }));
    values.type = 'home';
    await ok(call('POST /api/admin/schemas', { name: 'home', fields: [], single: true }));
    await ok(call('PUT /api/v1/content/{type}/single', { data: {} }));
    await ok(call('GET /api/v1/content/{type}/single'));
    values.type = 'post';
    await ok(call('POST /api/admin/schema-files/diff', { files: { 'locales.json': {} } }));
    await ok(call('POST /api/admin/api-keys', { name: 'site', roles: ['viewer'] }));
    await ok(call('PUT /api/admin/config', { values: { IDEMPOTENCY_LOCK_TTL: '1m' } }));
    await ok(call('POST /api/v1/content/{type}/bulk', { items: [A_POST.data] }));
    values.id = (await ok(call('POST /api/v1/content/{type}', A_POST, 'k'))).id;
    await ok(call('PUT /api/v1/content/{type}/{id}', { data: { title: 'Changed' } }));
    values.rid = (await ok(call('GET /api/v1/content/{type}/{id}/revisions')))[0].id;
    await ok(call('PUT /api/v1/content/{type}/{id}/draft', A_POST));
    const create = { op: 'create', type: 'post', ...A_POST };
    const { results } = await ok(call('POST /api/v1/batch', { operations: [create] }));
    const remove = { op: 'delete', type: 'post', id: results[0].id };
    await ok(call('POST /api/v1/batch', { operations: [remove] }));
    expect((await call('POST /api/v1/batch', { operations: [remove] })).status).toBe(404);

    const reads = [...operations.keys()].filter((name) =>
      /^GET \/api(?!.*((tenants|media|webhooks|request-captures|imports)\/|metrics|single|export))/.test(
        name,
      ),
    );
    const uploaded = await ok(upload(suite.root, [file('a.txt', 'a')]));
    await strand(suite.database, 'unfinished', ['mail']);
    values.key = 'unfinished';
    expect((await call('DELETE /api/admin/idempotency/{key}')).status).toBe(409);
    values.key = 'k';
    for (const name of reads) await ok(call(name));

    expectToFit('an upload', operations.get('POST /api/admin/media').responses[201], uploaded);
    values.id = uploaded[0].id;
    await ok(call('GET /api/v1/media/{id}'));
    await ok(call('PATCH /api/v1/media/{id}', { filename: 'é.txt', alt_text: null, public: true }));

    await ok(call('POST /api/admin/request-captures/rules', { route_pattern: '*/content/post' }));
    const hook = { name: 'Site', url: 'https://site.test/', events: ['after_create'] };
    values.id = (await ok(call('POST /api/admin/webhooks', hook))).id;
    await ok(call('PUT /api/admin/webhooks/{id}', { name: 'Shop' }));
    await ok(call('POST /api/v1/content/{type}', A_POST, 'recorded'));
    const onDead = ['POST /deliveries/retry-dead', 'POST /deliveries/discard-dead'];
    for (const name of [
      'GET ',
      'GET /deliveries',
      'POST /test',
      'POST /rotate-secret',
      ...onDead,
    ]) {
      await ok(call(name.replace(' ', ' /api/admin/webhooks/{id}')));
    }
    values.id = (await captured(suite.root, ''))[0].id;
    await ok(call('GET /api/admin/request-captures'));
    await ok(call('POST /api/admin/request-captures/{id}/replay', { dry_run: true }));

    expect((await call('POST /api/admin/users', {})).status).toBe(422);
    expect((await call('POST /api/admin/tenants', { slug: 'a' }, 'k')).status).toBe(422);
    expect((await call('GET /api/admin/tenants/{id}')).status).toBe(404);
    expect((await call('PUT /api/admin/config', { values: { UNKNOWN: '1' } })).status).toBe(409);
  });

  it('offers the key on the routes that honour it, as the live setting changes', async () => {
    const create = document.paths['/api/v1/content/{type}'].post;
    expect(create.responses[201].headers).toHaveProperty('Idempotency-Replayed');
    expect(create.responses[409].headers['Idempotency-Error'].schema.enum).toEqual(['in_progress']);
    expect(
      keyed(document).filter((name) => !name.startsWith('POST') || /auth|setup/.test(name)),
    ).toEqual(['PUT /api/admin/webhooks/{id}']);

    await ok(suite.root.put('/api/admin/config', { values: { IDEMPOTENCY_AUTO_METHODS: 'put' } }));
    const now = keyed(await ok(suite.root.get(DOCUMENT)));
    expect(now).toContain('PUT /api/v1/content/{type}/{id}');
    expect(now).not.toContain('PUT /api/admin/config');
    expect(now.filter((name) => !name.startsWith('PUT'))).toEqual([
      'POST /api/v1/content/{type}/import',
      'POST /api/admin/entries/{type}/import',
      'POST /api/v1/content/{type}/bulk',
      'POST /api/admin/entries/{type}/bulk',
      'POST /api/v1/batch',
      'POST /api/admin/batch',
      'POST /api/admin/users/invite',
      'POST /api/admin/users/{id}/reset-link',
      'POST /api/admin/api-keys',
      'POST /api/v1/media',
      'POST /api/admin/media',
      'POST /api/admin/webhooks',
      'POST /api/admin/webhooks/{id}/test',
      'POST /api/admin/webhooks/{id}/rotate-secret',
    ]);
  });

  it('leaves out the features that are off', async () => {
    const cms = await suite.replica({ env: { LYEVE_PLUGINS: 'rate-limit' } });
    const without = await ok(cms.anonymous.get(DOCUMENT));
    expect(keyed(without)).toEqual([]);
    expect(Object.keys(without.paths).join()).not.toMatch(/idempotency|audit/);
  });

  describe('in a browser', () => {
    const browser = useBrowser();

    it('shows both APIs and can try a route, with no error and nothing from elsewhere', async () => {
      const page = await browser.open(suite.cms.adminUrl);
      await page.goto('/api/admin/docs');
      const operation = (id: string) => page.locator(`.opblock[id$="-${id}"]`);

      const create = operation('Content_EntryWrites_create');
      await create.locator('.opblock-summary-control').click();
      await create.getByText('Launch post').waitFor();
      expect(await create.getByRole('button', { name: 'Try it out' }).count()).toBe(0);

      const status = operation('Setup_status');
      await page.getByPlaceholder('Filter by tag').fill('Setup');
      await status.locator('.opblock-summary-control').click();
      await status.getByRole('button', { name: 'Try it out' }).click();
      await status.getByRole('button', { name: 'Execute' }).click();
      expect(await status.locator('.live-responses-table').innerText()).toContain('setup_required');
    }, 120_000);

    it('serves no other file of the library', async () => {
      for (const file of ['package.json', 'index.html', '..%2F..%2Fpackage.json']) {
        expect((await suite.root.get(`/api/admin/docs/${file}`)).status).toBe(404);
      }
    });
  });
});
