import { expect } from '@jest/globals';
import { ok, type Answer, type ApiClient } from '../support/api-client.js';
import type { CmsSuite } from '../support/cms-suite.js';

export const SCHEMAS = '/api/admin/schemas';
export const UNKNOWN_ID = '00000000-0000-4000-8000-000000000000';

export const field = (name: string, field_type = 'text', more = {}) => ({
  name,
  field_type,
  ...more,
});

export const belongsTo = (name: string, target: { name: string }, more = {}) =>
  field(name, 'relation', { relation_to: target.name, relation_type: 'belongs_to', ...more });

export const manyToMany = (name: string, target: { name: string }) =>
  belongsTo(name, target, { relation_type: 'many_to_many' });

let defined = 0;

/** A content type of one test's own, with short ways to its routes. */
export class TestType {
  readonly url: string;

  constructor(
    private readonly client: ApiClient,
    readonly name = `type_${++defined}`,
  ) {
    this.url = `/api/v1/content/${name}`;
  }

  static async define(client: ApiClient, fields: object[] = [field('title')], options = {}) {
    const type = new TestType(client);
    await ok(type.change(fields, options));
    return type;
  }

  as(client: ApiClient) {
    return new TestType(client, this.name);
  }

  change(fields: object[], options = {}) {
    return this.client.post(SCHEMAS, { name: this.name, fields, ...options });
  }

  /** Changes the type on the condition that it is still as it was first defined. */
  changeFirstVersion(fields: object[], options = {}) {
    return this.as(this.client.with({ 'if-match': '"1"' })).change(fields, options);
  }

  post(data: unknown) {
    return this.client.post(this.url, { data });
  }

  /** Creates an entry, and gives its id. */
  async add(data: object = {}): Promise<string> {
    return (await ok(this.post(data))).id;
  }

  async addMany(items: object[]): Promise<string[]> {
    return idsOf(await ok(this.bulk(items)));
  }

  bulk(items: unknown) {
    return this.client.post(`${this.url}/bulk`, { items });
  }

  get(rest = '') {
    return this.client.get(this.url + rest);
  }

  put(id: string, data: unknown) {
    return this.client.put(`${this.url}/${id}`, { data });
  }

  /** A `PUT` to something under an entry. */
  act(id: string, action: string, body?: object) {
    return this.client.put(`${this.url}/${id}/${action}`, body);
  }

  delete(id: string) {
    return this.client.delete(`${this.url}/${id}`);
  }

  async data(id: string, query = '') {
    return (await ok(this.get(`/${id}${query}`))).data;
  }

  async ids(query = '') {
    return idsOf(await ok(this.get(query)));
  }

  async count(query = ''): Promise<number> {
    return (await ok(this.get(`/count${query}`))).total;
  }
}

export const idsOf = (entries: { id: string }[]) => entries.map(({ id }) => id);

export const times = <T>(count: number, make: (at: number) => T) =>
  Array.from({ length: count }, (_, at) => make(at));

export const statusOf = async (pending: Promise<Answer>) => (await pending).status;

/** Expects a refusal that names exactly these fields. */
export async function expectRefused(pending: Promise<Answer>, status: number, ...fields: string[]) {
  const answer = await pending;
  const named = answer.body?.errors?.map((error: { field: string }) => error.field);
  expect({ status: answer.status, named }).toEqual({ status, named: fields });
}

export async function expectConflict(pending: Promise<Answer>, reason: RegExp) {
  expect(await pending).toMatchObject({
    status: 409,
    body: { error: expect.stringMatching(reason) },
  });
}

/** The client of a new API key with the editor's role and these limits. */
export async function editorKey({ root, cms }: CmsSuite, limits: object) {
  const key = { name: 'shop', roles: ['editor'], ...limits };
  const { raw_key } = await ok(root.post('/api/admin/api-keys', key));
  return cms.anonymous.with({ 'x-api-key': raw_key });
}

/** The actions that the audit log has for an entry, oldest first. */
export async function auditedActions({ database }: CmsSuite, id: string) {
  const rows = await database.query(
    `select action from audit_log where resource_id = '${id}' order by id`,
  );
  return (rows as { action: string }[]).map(({ action }) => action);
}
