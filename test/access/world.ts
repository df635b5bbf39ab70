import { belongsTo, field, manyToMany } from '../content/support.js';
import { file, stored } from '../media/support.js';
import { ok } from '../support/api-client.js';
import type { CmsSuite } from '../support/cms-suite.js';
import { Tenant } from '../support/routes/tenant.js';
import { ACTIONS, PRIVATE_FIELD, type Rule, type Snapshot, type Thing } from './model.js';

export const ROLES = ['viewer', 'editor', 'writer', 'checker'];

/** The fields that a rule may mask, by its `schema_name`. */
const MASKABLE: Record<string, string[]> = {
  post: [
    'title',
    'body',
    'email',
    'extra',
    'score',
    'author',
    'fans',
    'cover',
    'parts',
    PRIVATE_FIELD,
  ],
  person: ['name', 'bio', 'favourites', 'posts'],
  note: ['text'],
  _media: [],
  '*': ['body', 'name', 'text'],
};

export class Random {
  constructor(private state: number) {}

  next() {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  chance = (odds: number) => this.next() < odds;
  pick = <T>(all: readonly T[]) => all[Math.floor(this.next() * all.length)]!;
  some = <T>(all: readonly T[], odds: number) => all.filter(() => this.chance(odds));
}

/** The route table's tenant, in which every text is a secret of its own and every entry has a random past. */
export class World {
  /** Half of the entries and files are made this caller's. */
  callerId = 'nobody';
  private secrets = 0;
  private people: string[] = [];
  private files: string[] = [];
  private lasting: string[] = [];

  private constructor(
    readonly tenant: Tenant,
    readonly random: Random,
  ) {}

  static async create(suite: CmsSuite, slug: string, seed: number) {
    const world = new World(await Tenant.create(suite, slug), new Random(seed));
    await world.defineTypes();
    await world.fill();
    return world;
  }

  secret = () => `zq${++this.secrets}x`;

  randomRules(): Rule[] {
    const { chance, some } = this.random;
    return ROLES.flatMap((role) =>
      Object.entries(MASKABLE)
        .filter(([name]) => chance(name === 'post' ? 0.9 : 0.5))
        .map(([schema_name, fields]) => ({
          role,
          schema_name,
          actions: ACTIONS.filter((action) =>
            chance(action === 'publish' ? 0.4 : action === 'read' ? 0.85 : 0.65),
          ),
          own: chance(0.45),
          field_mask: chance(0.6) ? some(fields, 0.25) : [],
        })),
    );
  }

  async setRules(rules: Rule[]) {
    const { root } = this.tenant;
    for (const { id } of await ok(root.get('/api/admin/permissions'))) {
      await ok(root.delete(`/api/admin/permissions/${id}`));
    }
    // A role exists only while it has a rule.
    const placeholders = ROLES.map((role) => ({ role, schema_name: 'unused', actions: [] }));
    for (const rule of [...placeholders, ...rules]) await this.tenant.add('permissions', rule);
  }

  /** Gives each entry and file to the caller or to somebody else. */
  async shuffleOwners(ids?: string[]) {
    const chosen = this.random.some(ids ?? [...(await this.snapshot()).keys()], 0.5);
    for (const table of ['entries', 'media']) {
      await this.tenant.database.query(`update ${table} set created_by = '${this.callerId}'
        where id in (${quoted(chosen)}) returning id`);
    }
  }

  /** Keeps the snapshots small. */
  async sweep() {
    const types = `select id from content_types where tenant_id = '${this.tenant.id}'`;
    await this.tenant.database.query(`delete from entries
      where type_id in (${types}) and id not in (${quoted(this.lasting)}) returning id`);
  }

  async snapshot(): Promise<Snapshot> {
    const query = (sql: string) => this.tenant.database.query(sql);
    const ofTenant = `tenant_id = '${this.tenant.id}'`;
    const things: Snapshot = new Map();
    const add = (row: any, thing: Pick<Thing, 'type' | 'state' | 'live'>) =>
      things.set(row.id, {
        ...thing,
        id: row.id,
        owner: row.created_by,
        drafts: {},
        revisions: [],
        translations: JSON.parse(row.translations ?? '{}'),
        publishAt: row.publish_at ?? null,
      });
    for (const row of await query(`select entries.*, name from entries
      join content_types on content_types.id = type_id where ${ofTenant} order by entries.id`)) {
      add(row, { type: row.name, state: row.state, live: JSON.parse(row.data) });
    }
    for (const row of await query(`select * from media where ${ofTenant} order by id`)) {
      const live = { filename: row.filename, alt_text: row.alt_text };
      add(row, { type: '_media', state: row.is_public ? 'published' : 'draft', live });
    }
    for (const row of await query('select * from entry_links order by position, target_id')) {
      const live = things.get(row.entry_id)?.live ?? {};
      live[row.field] = [...((live[row.field] as string[]) ?? []), row.target_id];
    }
    for (const row of await query('select * from entry_drafts')) {
      Object.assign(
        things.get(row.entry_id)?.drafts ?? {},
        JSON.parse(row.data),
        JSON.parse(row.links),
      );
    }
    for (const row of await query('select * from entry_revisions')) {
      things
        .get(row.entry_id)
        ?.revisions.push({ isDraft: row.kind === 'draft', values: JSON.parse(row.data) });
    }
    return things;
  }

  private async defineTypes() {
    const { tenant } = this;
    await ok(tenant.root.put('/api/admin/localization/locales', { enabled_locales: ['en', 'fr'] }));
    const hidden = field(PRIVATE_FIELD, 'text', { private: true });
    await tenant.add('components', {
      name: 'quote',
      fields: [
        field('words'),
        hidden,
        field('photo', 'media'),
        belongsTo('by', { name: 'person' }),
      ],
    });
    const plain = tenant.definition.bind(tenant);
    const fields = [
      ...plain().fields.map((each) => ({ ...each, localized: each.name === 'body' })),
      hidden,
      field('cover', 'media'),
      field('parts', 'blocks', { components: ['quote'] }),
    ];
    tenant.definition = () => ({ ...plain(), fields });
    const post = await tenant.add('schemas', { ...tenant.definition(), name: 'post' });
    await tenant.add('schemas', {
      name: 'person',
      with_draft_publish: true,
      fields: [
        field('name'),
        field('bio', 'text', { localized: true }),
        hidden,
        manyToMany('favourites', post),
        belongsTo('posts', post, { relation_type: 'has_many', via: 'author' }),
      ],
    });
    await tenant.add('schemas', {
      name: 'note',
      fields: [field('text'), belongsTo('post', post, { required: true, on_delete: 'cascade' })],
    });
  }

  private async fill() {
    const { tenant, secret, random } = this;
    for (let at = 0; at < 3; at++) {
      this.files.push((await stored(tenant.root, file(`${secret()}.txt`, secret()))).id);
    }
    for (const _status of ['published', 'published', 'published', 'draft', 'draft']) {
      const data = { name: secret(), bio: secret(), [PRIVATE_FIELD]: secret(), _status };
      this.people.push((await tenant.add('entries/person', { data })).id);
    }

    const [plainData, plainPost] = [tenant.postData.bind(tenant), tenant.post.bind(tenant)];
    let isOfSetUp = false;
    tenant.postData = () => {
      const data = { ...plainData(), ...this.postValues() };
      // A request that names every field would nearly always name a masked one.
      const kept = Object.entries(data).filter(
        ([name]) => isOfSetUp || name === 'title' || random.chance(0.2),
      );
      return Object.fromEntries(kept) as typeof data;
    };
    tenant.post = async () => {
      isOfSetUp = true;
      const post = await plainPost().finally(() => (isOfSetUp = false));
      await this.givePast(post.id);
      return post;
    };

    const posts: string[] = [];
    for (let at = 0; at < 8; at++) posts.push((await tenant.post()).id);
    await ok(tenant.root.delete(`/api/admin/entries/post/${posts.pop()}`));
    for (const id of this.people) {
      const data = { favourites: random.some(posts, 0.5) };
      await ok(tenant.root.put(`/api/admin/entries/person/${id}`, { data }));
    }
    this.lasting = [...(await this.snapshot()).keys()];
  }

  private postValues() {
    const { secret, random } = this;
    return {
      title: secret(),
      body: `<p>${secret()}</p>`,
      email: `${secret()}@example.com`,
      extra: { list: [secret()] },
      [PRIVATE_FIELD]: secret(),
      parts: [
        {
          _type: 'quote',
          words: secret(),
          [PRIVATE_FIELD]: secret(),
          photo: random.pick(this.files),
          by: random.pick(this.people),
        },
      ],
      cover: random.pick(this.files),
      author: random.pick(this.people),
      fans: random.some(this.people, 0.6),
    };
  }

  private async givePast(id: string) {
    const { tenant, secret, random } = this;
    const put = async (odds: number, rest: string, body?: object) =>
      random.chance(odds) && ok(tenant.root.put(`/api/admin/entries/post/${id}${rest}`, body));
    await put(0.6, '', { data: { body: secret(), email: `${secret()}@example.com` } });
    await put(0.5, '?locale=fr', {
      data: { body: secret(), _status: random.pick(['draft', 'published']) },
    });
    await put(0.3, '/draft', {
      data: { title: secret(), extra: secret(), [PRIVATE_FIELD]: secret() },
    });
    await put(0.2, '/draft?locale=fr', { data: { body: secret() } });
    await put(0.35, '/unpublish');
    await put(0.1, '/publish', { publish_at: '2999-01-31T09:30:00Z' });
    const note =
      random.chance(0.25) &&
      (await tenant.add('entries/note', { data: { text: secret(), post: id } }));
    if (random.chance(0.15)) {
      const url = `/api/admin/entries/person/${random.pick(this.people)}`;
      const { data } = await ok(tenant.root.get(`${url}/relations/favourites`));
      await ok(
        tenant.root.put(url, { data: { favourites: [...data.map((one: any) => one.id), id] } }),
      );
    }
    await this.shuffleOwners(note ? [id, note.id] : [id]);
  }
}

const quoted = (ids: string[]) => ['', ...ids].map((id) => `'${id}'`).join();
