import { ok, type ApiClient } from '../../test/support/api-client.js';
import type { EngineName } from '../../test/support/test-database.js';
import type { Options } from '../options.js';
import { number, print, printTable, progress, spread } from '../report/output.js';
import { pluck, ratios } from '../report/statistics.js';
import { judge, type Target } from '../report/targets.js';
import { ENGINE_LABELS, startCms, TITLE_AND_BODY, type CmsServer } from '../rig/cms-server.js';
import { compareSizes } from '../rig/compare-sizes.js';
import { PAGE_ROWS, PostsLoad } from '../rig/posts-load.js';
import { POSTS, type Entry } from '../rig/posts.js';
import { timeReads } from '../rig/reads.js';
import { planOf, warmUp } from '../rig/rounds.js';
import { Scope } from '../rig/scope.js';
import { describeRounds, inRounds } from '../rig/turns.js';

const RULES = 100;
const USUAL_PLAN = { rounds: 8, seconds: 0.15 };
const BULK_ITEMS = 1000;
const FIELDS = [...TITLE_AND_BODY, { name: 'fee', field_type: 'number' }];
const FREELANCER = {
  role: 'freelancer',
  schema_name: 'post',
  actions: ['read', 'create', 'update', 'publish'],
  own: true,
  field_mask: ['fee'],
};

export async function rules(options: Options): Promise<Target[]> {
  const targets = [];
  for (const engine of options.engines) {
    targets.push(...(await Scope.run((scope) => compareRates(scope, engine, options))));
    targets.push(...(await Scope.run((scope) => compareOwnLists(scope, engine, options))));
  }
  return targets;
}

/** Two tenants of one process: an editor with no rules, and a freelancer with `own` and a mask. */
async function compareRates(scope: Scope, engine: EngineName, options: Options): Promise<Target[]> {
  const server = await startCms(scope, engine, { fields: FIELDS });
  await ok(server.admin.post('/api/admin/tenants', { slug: 'ruled', name: 'Ruled' }));
  const admin = server.admin.inTenant('ruled');
  await ok(admin.post('/api/admin/schemas', { name: 'post', fields: FIELDS }));
  for (let at = 1; at < RULES; at++) {
    const rule = {
      ...FREELANCER,
      role: at % 2 ? 'freelancer' : `role-${at}`,
      schema_name: `type_${at}`,
    };
    await ok(admin.post('/api/admin/permissions', rule));
  }
  const freelancer = await addFreelancer(server, admin);
  const loads: PostsLoad[] = [];
  for (const authorization of [server.authorization, freelancer.headers.authorization ?? '']) {
    const paths = {
      apiUrl: server.cms.apiUrl,
      postsPath: POSTS,
      pagePath: POSTS,
      table: 'entries',
      idMember: 'id',
    };
    loads.push(await PostsLoad.seed({ ...server, ...paths, name: 'Onceward', authorization }, 200));
  }

  const plan = planOf(options, USUAL_PLAN);
  const [rows, targets] = [[] as string[][], [] as Target[]];
  for (const request of ['read', 'create'] as const) {
    const label = `${ENGINE_LABELS[engine]}, ${request}s with ${RULES} rules ÷ with none`;
    await warmUp(label, options.warmUpSeconds / 2, loads, (load, seconds) =>
      load.run(request, { seconds }),
    );
    const turns = await inRounds(label, plan.rounds, loads, (load) =>
      load.run(request, { seconds: plan.seconds }),
    );
    const [none = [], ruled = []] = turns.map((rounds) => pluck(rounds, 'perSecond'));
    const ratio = ratios(ruled, none);
    rows.push([request, spread(none, 0), spread(ruled, 0), spread(ratio, 2)]);
    targets.push(judge(label, ratio, { is: '≥', limit: 0.95 }));
  }
  print(`${ENGINE_LABELS[engine]}: requests a second, over ${describeRounds(plan)}.`);
  printTable(['Request', 'No rules', `${RULES} rules`, 'Ratio'], rows);
  return targets;
}

async function compareOwnLists(
  scope: Scope,
  engine: EngineName,
  options: Options,
): Promise<Target[]> {
  const size = 1000 * (options.entries ?? (options.quick ? 10 : 200));
  const [large, small] = [
    await startWithOwner(scope, engine, size),
    await startWithOwner(scope, engine, size / 10),
  ];
  const isOwnPage = (body: unknown): boolean =>
    (body as Entry[]).filter(({ data }) => data.title === 'own').length === PAGE_ROWS;
  return compareSizes(
    options,
    { subject: ENGINE_LABELS[engine], unit: 'entries' },
    [small, large],
    {
      'first page of an own list': (server, seconds) =>
        timeReads(server, seconds, () => ({ path: POSTS, isRight: isOwnPage })),
    },
  );
}

/** The freelancer's entries are the oldest, so a list that passed over the others' would read them all. */
async function startWithOwner(
  scope: Scope,
  engine: EngineName,
  size: number,
): Promise<CmsServer & { size: number }> {
  const server = await startCms(scope, engine, { fields: FIELDS });
  const freelancer = await addFreelancer(server, server.admin);
  const add = (client: ApiClient, title: string, length: number): Promise<unknown> =>
    ok(client.post(`${POSTS}/bulk`, { items: Array.from({ length }, () => ({ title })) }));
  const own = 4 * PAGE_ROWS;
  await add(freelancer, 'own', own);
  for (let made = own; made < size; made += BULK_ITEMS) {
    progress(`rules, ${engine}: making ${number(size)} entries`, made, size);
    await add(server.admin, 'other', Math.min(BULK_ITEMS, size - made));
  }
  return { ...server, size, authorization: freelancer.headers.authorization ?? '' };
}

async function addFreelancer({ cms }: CmsServer, admin: ApiClient): Promise<ApiClient> {
  await ok(admin.post('/api/admin/permissions', FREELANCER));
  return cms.addUser(admin, FREELANCER.role);
}
