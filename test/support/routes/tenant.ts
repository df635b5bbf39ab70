import { belongsTo, field, manyToMany } from '../../content/support.js';
import { ok, type ApiClient } from '../api-client.js';
import { PASSWORD } from '../cms-process.js';
import type { CmsSuite } from '../cms-suite.js';
import type { TestDatabase } from '../test-database.js';
import { eventually } from '../waiting.js';

const POST_FIELDS = [
  field('title', 'text', {
    required: true,
    indexed: true,
    validation: [{ rule: 'regex', params: { pattern: '^[^<]*$' } }],
  }),
  field('slug', 'uid', { unique: true }),
  field('body', 'rich_text'),
  field('score', 'number', { default: 1, validation: [{ rule: 'min', params: { min: -5 } }] }),
  field('day', 'date'),
  field('at', 'datetime'),
  field('email', 'email'),
  field('link', 'url'),
  field('pinned', 'boolean'),
  field('extra', 'json'),
  belongsTo('author', { name: 'person' }),
  manyToMany('fans', { name: 'person' }),
];

/** A tenant with things for routes to act on. Its slug is in every name, so a leak shows. */
export class Tenant {
  private made = 0;
  private readonly shared = new Map<string, Promise<any>>();
  private personId!: string;
  rootId!: string;

  private constructor(
    readonly id: string,
    readonly slug: string,
    /** The super admin, acting in this tenant. */
    readonly root: ApiClient,
    readonly anonymous: ApiClient,
    readonly database: TestDatabase,
  ) {}

  static async create({ root, cms, database }: CmsSuite, slug: string) {
    const { id } = await ok(root.post('/api/admin/tenants', { slug, name: slug }));
    const tenant = new Tenant(id, slug, root.inTenant(slug), cms.anonymous, database);
    await tenant.add('schemas', { name: 'person', display_name: slug, fields: [field('name')] });
    await tenant.add('schemas', { ...tenant.definition(), name: 'post' });
    tenant.personId = (await tenant.add('entries/person', { data: { name: slug } })).id;
    await tenant.add('users', { ...tenant.credentials, roles: ['viewer'] });
    tenant.rootId = (await ok(root.get('/api/admin/auth/me'))).id;
    return tenant;
  }

  /** Those of a user who is never changed. */
  get credentials() {
    return { email: `${this.slug}@example.com`, password: PASSWORD };
  }

  get people() {
    return [this.personId];
  }

  newName() {
    return `${this.slug}_${++this.made}`;
  }

  /** Posts to a path under the Admin API, and gives the answer's body. */
  add(path: string, body: object, key?: string) {
    return ok(this.root.post(`/api/admin/${path}`, body, { key }));
  }

  definition() {
    const options = { with_draft_publish: true, with_soft_delete: true };
    return { name: this.newName(), display_name: this.slug, fields: POST_FIELDS, ...options };
  }

  postData() {
    return {
      title: this.slug,
      slug: this.newName(),
      body: '<p>Text</p>',
      score: 3,
      day: '2030-01-31',
      at: '2030-01-31T09:30:00.000Z',
      email: 'someone@example.com',
      link: 'https://example.com/',
      pinned: true,
      extra: { list: [1] },
      author: this.personId,
      fans: this.people,
      _status: 'published',
    };
  }

  /** Makes a post that has a revision, and gives the parameters of its routes. */
  async post() {
    const { id } = await this.add('entries/post', { data: this.postData() });
    const url = `/api/admin/entries/post/${id}`;
    await ok(this.root.put(url, { data: { score: 4 } }));
    const [revision] = await ok(this.root.get(`${url}/revisions`));
    return { type: 'post', id, rid: revision.id, field: 'fans' };
  }

  /** For what takes long to make, and isn't used up. */
  once<T>(name: string, make: () => Promise<T>): Promise<T> {
    if (!this.shared.has(name)) this.shared.set(name, make());
    return this.shared.get(name)!;
  }

  /** Has a request recorded, and gives the capture's id. It is an API key's, so admins may open it. */
  async capture(): Promise<string> {
    const { raw_key } = await this.once('recorded key', async () => {
      await this.add('request-captures/rules', { route_pattern: '*/recorded_*' });
      return this.add('api-keys', { name: this.newName(), roles: ['viewer'] });
    });
    const path = `/api/v1/content/recorded_${this.newName()}_`;
    await this.anonymous.with({ 'x-api-key': raw_key }).get(path);
    const list = `/api/admin/request-captures?path=${path}`;
    return eventually(async () => (await ok(this.root.get(list))).data[0].id);
  }

  /** Waits until no tenant has an import that is queued or running. */
  importsEnded() {
    return eventually(async () => {
      const queued = await this.database.query(`select id from outbox where topic = 'import'`);
      if (queued.length > 0) throw new Error('An import has not ended');
    });
  }

  /** Makes a keyed write, and gives its key. */
  async usedKey() {
    const key = this.newName();
    await this.add('entries/person', { data: { name: key } }, key);
    return key;
  }
}
