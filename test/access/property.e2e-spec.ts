import { createHash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { idsOf } from '../content/support.js';
import { ok, type Answer, type ApiClient } from '../support/api-client.js';
import { ENGINES, inThisRun, useCms, type CmsSuite } from '../support/cms-suite.js';
import { ROUTES } from '../support/routes/route-table.js';
import { prepare, send, targetOf, type Call, type Route } from '../support/routes/route.js';
import { Model, secretsIn, type Caller, type Rule, type Snapshot } from './model.js';
import { ROLES, World } from './world.js';

/** Set these to search further than the suite has time for. */
const SEED = Number(process.env.ACCESS_SEED ?? 1);
const CASES = Number(process.env.ACCESS_CASES ?? 4);

const isForAdmins = ({ access }: Route) => access === 'admin' || access === 'super_admin';
const ADMIN_ROUTES = ROUTES.filter(isForAdmins);
/** Signing in reads no entry, and would end the sessions that the test uses. */
const DATA_ROUTES = ROUTES.filter(
  ({ name, access }) =>
    (access === 'viewer' || access === 'editor' || name.includes('/media/')) &&
    !name.includes('/password'),
);

const ANY_STATUS = 'filters[_status][in]=draft&filters[_status][in]=published';
const VIEWS = [
  '',
  'populate=*',
  'populate=*.*.*',
  'populate=*&locale=fr',
  'locale=fr&fallback=false',
];
const TEXT_FILTERS: Record<string, string[]> = {
  post: ['title', 'body', 'email', 'secret', 'author.name', 'fans.bio'],
  person: ['name', 'secret', 'favourites.title', 'favourites.body', 'posts.title'],
  note: ['text', 'post.title'],
};

/** One caller under one set of rules. It notes each difference from the model. */
class Trial {
  constructor(
    private readonly world: World,
    private readonly model: Model,
    private readonly client: ApiClient,
    private readonly faults: string[],
  ) {}

  /** Sends a route of the table, and checks what it shows and what it changes. */
  async sendRoute(route: Route, key?: string) {
    const { world, model } = this;
    const call = await prepare(route, world.tenant);
    const before = await world.snapshot();
    const client = key ? this.client.with({ 'idempotency-key': key }) : this.client;
    const answer = await send(client, route, call);
    const after = await world.snapshot();
    const { method, path } = targetOf(route, call);
    const request = `${method} ${path} ${JSON.stringify(call.body ?? call.form) ?? ''}`;
    this.checkShown(request, answer, before, after);
    for (const fault of model.forbiddenWrites(before, after)) this.note('write', request, fault);
    if (answer.body?.token && call.params?.id) {
      const url = `/api/v1/content/${call.params.type}/${call.params.id}?preview=${answer.body.token}`;
      const preview = await world.tenant.anonymous
        .inTenant(world.tenant.slug)
        .get(`${url}&populate=*`);
      this.checkShown(`its preview ${path}`, preview, after);
    }
    if (call.settled && answer.body?.id) {
      const report = await this.client.get(`/api/v1/imports/${answer.body.id}`);
      this.checkShown(`the report of ${request}`, report, after);
    }
    return { call, answer };
  }

  /** The table's import only creates. This one changes a column of a stored entry. */
  sendUpdatingImport() {
    const { random, secret } = this.world;
    const route = ROUTES.find(({ name }) => name === 'POST /api/v1/content/:type/import')!;
    const call: Route['call'] = async (tenant) => {
      const [column, cell] = random.pick([
        ['title', secret()],
        ['body', ''],
        ['fans', ''],
        ['_status', random.pick(['draft', 'published'])],
      ]);
      const content = `id,${column}\n${(await tenant.post()).id},${cell}`;
      return {
        ...(await prepare(route, tenant)),
        form: [['file', { filename: 'a.csv', content }]],
      };
    };
    return this.sendRoute({ ...route, call });
  }

  /** Sends the same with a locale, where the route takes one. */
  sendTranslated(route: Route) {
    const call: Route['call'] = async (tenant) => {
      const { query, body, ...rest } = await prepare(route, tenant);
      const translated = (body as { data?: object })?.data && {
        data: { body: this.world.secret() },
      };
      return { ...rest, query: { ...query, locale: 'fr' }, body: translated ?? body };
    };
    return this.sendRoute({ ...route, call });
  }

  async checkReplay(route: Route, call: Call, key: string) {
    const snapshot = await this.world.snapshot();
    const answer = await send(this.client.with({ 'idempotency-key': key }), route, call);
    this.checkShown(`the replay of ${route.name} ${JSON.stringify(call.body)}`, answer, snapshot);
    return answer.headers['idempotency-replayed'] === 'true';
  }

  /** Lists, counts, filters, sorts and searches must give what they would if nothing else were stored. */
  async checkQueries(type: string) {
    const { world, model } = this;
    const snapshot = await world.snapshot();
    const things = [...snapshot.values()].filter((thing) => thing.type === type).reverse();
    const mayList = model.keyAllows('read') && model.may('read', { type, owner: model.caller.id });
    const visible = things.filter((thing) => thing.state !== 'deleted' && model.sees(thing));
    const get = async (query: string, rest = '') => {
      const path = `/api/v1/content/${type}${rest}?${type === 'note' ? '' : ANY_STATUS}&${query}`;
      const answer = await this.client.get(path);
      this.checkShown(path, answer, snapshot);
      return answer;
    };

    const [list, count] = [await get('limit=200&count=true'), await get('', '/count')];
    const got = mayList
      ? [idsOf(list.body), +list.headers['x-total-count']!, count.body.total]
      : [list.status, count.status];
    const wanted = mayList ? [idsOf(visible), visible.length, visible.length] : [403, 403];
    if (JSON.stringify(got) !== JSON.stringify(wanted))
      this.note('list', type, `${got}, not ${wanted}`);
    if (!mayList) return;
    for (const view of VIEWS) await get(view);
    for (const locale of ['en', 'fr']) await get(`locale=${locale}`, '/export');
    const { id } = world.random.pick(things);
    for (const rest of [
      `/${id}`,
      `/${id}/revisions`,
      `/${id}/draft?populate=*`,
      '?filters[_deleted]=true',
    ]) {
      this.checkShown(
        type + rest,
        await this.client.get(`/api/v1/content/${type}${rest}`),
        snapshot,
      );
    }

    const known = new Set(model.knowable(snapshot));
    const hidden = (values: unknown) =>
      [...new Set(secretsIn(values))].filter((text) => !known.has(text));
    const expectNothing = async (query: string) => {
      const { status, body } = await get(
        `${query}&locale=${world.random.pick(['en', 'fr'])}`,
        '/count',
      );
      if (status === 200 && body.total > 0)
        this.note('query', `${type}?${query}`, 'found a hidden text');
    };
    for (const text of world.random.some(hidden(things), 0.25)) await expectNothing(`q=${text}`);
    for (const path of TEXT_FILTERS[type]!) {
      const name = path.split('.').at(-1)!;
      const texts = hidden(
        [...snapshot.values()].map(({ live }) => [live[name], live[`${name}@fr`]]),
      );
      const some = texts
        .slice(-15)
        .map((text, at) => `filters[or][${at}][${path}][contains]=${text}`);
      if (some.length > 0) await expectNothing(some.join('&'));
    }
    for (const field of type === 'post' ? ['title', 'score', 'email'] : []) {
      const isHidden = visible.some((thing) => !model.may('read', thing, field));
      if (isHidden && (await get(`sort=${field}`)).status === 200)
        this.note('query', field, 'is sorted by');
    }
  }

  private checkShown(request: string, { status, text, headers }: Answer, ...snapshots: Snapshot[]) {
    const known = [
      ...secretsIn(request),
      ...snapshots.flatMap((each) => this.model.knowable(each)),
    ];
    const leaked = secretsIn([text, headers]).filter((secret) => !known.includes(secret));
    if (leaked.length > 0) this.note('leak', request, `${leaked} in ${text.slice(0, 1500)}`);
    if (status >= 500) this.note('error', request, text);
    // An entry's tag is a digest of the response, and so of nothing hidden.
    const digest = createHash('sha256').update(text).digest().toString('base64url', 0, 12);
    const isOfEntries = /\/(content|entries)\//.test(request) && text !== '';
    if (isOfEntries && headers.etag && !headers.etag.includes(digest))
      this.note('leak', request, 'its ETag');
  }

  private note(kind: string, request: string, fault: string) {
    const { rules, caller } = this.model;
    const held = rules.filter(({ role }) => caller.roles.includes(role));
    this.faults.push(
      `${kind}: ${request}: ${fault}\n${JSON.stringify(caller)}\n${JSON.stringify(held)}`,
    );
  }
}

async function search(suite: CmsSuite, slug: string, seed: number, cases: number, fixed?: Rule[]) {
  const world = await World.create(suite, slug, seed);
  const { tenant, random } = world;
  const user = await suite.cms.addUser(tenant.root, 'viewer');
  const faults: string[] = [];
  const seen = { allowed: 0, refused: 0, replayed: 0 };

  for (let at = 0; at < cases; at++) {
    const rules = fixed ?? world.randomRules();
    await world.setRules(rules);
    const roles = [...new Set([random.pick(ROLES), ...random.some(ROLES, 0.15)])];
    let caller: Caller = { id: user.user.id, roles };
    let client: ApiClient = user;
    if (at % 3 === 2) {
      const schemas = random.chance(0.4)
        ? ['post', ...random.some(['person', 'note', '_media'], 0.5)]
        : undefined;
      const actions = random.chance(0.4)
        ? random.some(['read', 'create', 'update', 'delete', 'history'], 0.6)
        : undefined;
      const made = await tenant.root.post('/api/admin/api-keys', {
        name: 'key',
        roles,
        schemas,
        actions,
      });
      // A key that could do nothing is refused.
      if (made.status === 422) continue;
      caller = { id: made.body.id, roles, schemas, actions };
      client = tenant.anonymous.with({ 'x-api-key': made.body.raw_key });
    } else {
      await ok(tenant.root.put(`/api/admin/users/${caller.id}/roles`, { roles }));
    }
    await tenant.database.query(`update entries set created_by = 'another' returning id`);
    world.callerId = caller.id;
    await world.shuffleOwners();

    const trial = new Trial(world, new Model(rules, caller), client, faults);
    for (const type of Object.keys(TEXT_FILTERS)) await trial.checkQueries(type);
    const keyed: [Route, Call, string][] = [];
    // Both APIs serve the same handlers, and the cases take turns between them.
    const otherApi = at % 3 === 0 ? / \/api\/v1\// : / \/api\/admin\/(entries|media|batch)/;
    for (const route of DATA_ROUTES.filter(({ name }) => !otherApi.test(name))) {
      const key = route.name.startsWith('GET') ? undefined : tenant.newName();
      const { call, answer } = await trial.sendRoute(route, key);
      seen[answer.status < 400 ? 'allowed' : 'refused']++;
      if (key && answer.body?.id) keyed.push([route, call, key]);
      if (key && route.name.includes('/:type/:id') && random.chance(0.4))
        await trial.sendTranslated(route);
    }
    for (let times = 0; times < 3; times++) await trial.sendUpdatingImport();

    const changed = world.randomRules();
    await world.setRules(changed);
    const later = new Trial(world, new Model(changed, caller), client, faults);
    for (const replay of keyed) if (await later.checkReplay(...replay)) seen.replayed++;
    await world.sweep();
  }
  return { faults, seen, world, user };
}

describe.each(inThisRun(ENGINES))('random rules, callers and entries on %s', (engine) => {
  const suite = useCms(engine, {
    env: { IDEMPOTENCY_AUTO_METHODS: 'POST,PUT,PATCH,DELETE' },
    nodeArgs: ['--import', new URL('remove-check.mjs', import.meta.url).href],
  });
  const seed = SEED * 1000 + ENGINES.indexOf(engine);
  let found: Awaited<ReturnType<typeof search>>;
  beforeAll(
    async () => void (found = await search(suite, 'checked', seed, CASES)),
    100_000 * CASES,
  );

  it('show and change only what the model allows', () => {
    expect(found.faults.slice(0, 8)).toEqual([]);
    expect(Object.entries(found.seen).filter(([, count]) => count === 0)).toEqual([]);
  });

  if (engine !== 'sqlite') return;

  it('open no route for admins', async () => {
    const { world, user } = found;
    const everything = {
      schema_name: '*',
      actions: ['read', 'create', 'update', 'delete', 'publish'],
    };
    await world.setRules([{ ...everything, role: 'writer', own: false, field_mask: [] }]);
    await ok(
      world.tenant.root.put(`/api/admin/users/${user.user.id}/roles`, { roles: ['writer'] }),
    );
    const params = new Proxy({}, { get: (_, name) => (name === 'type' ? 'post' : user.user.id) });
    for (const route of ADMIN_ROUTES) {
      expect([route.name, (await send(user, route, { params })).status]).toEqual([route.name, 403]);
    }
  });

  it('differ from the model in every way once the check is removed', async () => {
    const flag = join(suite.cms.folder, 'check-removed');
    writeFileSync(flag, '');
    const narrow = { schema_name: '*', actions: ['read'], own: true, field_mask: ['body'] };
    const rules = ROLES.map((role) => ({ role, ...narrow }));
    const { faults } = await search(suite, 'unchecked', seed, 1, rules).finally(() => rmSync(flag));
    const kinds = new Set(faults.map((fault) => fault.split(':')[0]));
    expect([...kinds].sort()).toEqual(['leak', 'list', 'query', 'write']);
  }, 100_000);
});
