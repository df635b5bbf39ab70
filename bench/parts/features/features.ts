import { ok } from '../../../test/support/api-client.js';
import { launchChromium } from '../../../test/support/chromium.js';
import { PASSWORD, ROOT_EMAIL } from '../../../test/support/cms-process.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { Subscriber, TO_LOOPBACK } from '../../../test/webhooks/subscriber.js';
import type { Options } from '../../options.js';
import { number, print, printTable, progress } from '../../report/output.js';
import { quantile } from '../../report/statistics.js';
import { judge, type Target } from '../../report/targets.js';
import { ENGINE_LABELS, startCms } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { commands } from './commands.js';
import { consoleOperations } from './console.js';
import { defineSite, DELIVERY, OPERATIONS } from './operations.js';
import type { Call, Operation, Site } from './operations.js';

const USUAL_ROUNDS = 7;

/** Times each feature through the API, the console or the command line. None may grow faster than its input. */
export async function features(options: Options): Promise<Target[]> {
  const rounds = options.rounds ?? (options.quick ? 1 : USUAL_ROUNDS);
  const targets = [];
  for (const engine of options.engines) {
    targets.push(await Scope.run((scope) => measure(scope, engine, rounds)));
  }
  return targets;
}

async function measure(scope: Scope, engine: EngineName, rounds: number): Promise<Target> {
  const server = await startCms(scope, engine, { env: TO_LOOPBACK });
  const site: Site = { admin: server.admin, subscriber: scope.own(await Subscriber.start()) };
  await defineSite(site.admin);

  const rows: string[][] = [];
  const growths: number[] = [];
  async function compare(name: string, { unit, sizes, prepare }: Operation): Promise<void> {
    progress(`features, ${engine}: ${name}`);
    const small = await medianMs(rounds, () => prepare(site, sizes[0]));
    const large = await medianMs(rounds, () => prepare(site, sizes[1]));
    rows.push([name, `${sizes.join('; ')} ${unit}`, number(small, 1), number(large, 1)]);
    growths.push(large / small / (sizes[1] / sizes[0]));
  }
  async function time(name: string, prepare: () => Promise<Call>): Promise<void> {
    progress(`features, ${engine}: ${name}`);
    rows.push([name, '', number(await medianMs(Math.min(rounds, 3), prepare), 1), '']);
  }
  for (const [name, operation] of Object.entries(OPERATIONS)) await compare(name, operation);
  await Scope.run(async (own) => {
    const browser = await launchChromium();
    own.own({ stop: () => browser.close() });
    const { firstLoad, onArticle } = consoleOperations(browser, server.adminUrl);
    await time('Console: first load', firstLoad);
    for (const [name, operation] of Object.entries(onArticle)) await compare(name, operation);
  });
  await site.subscriber.subscribe(site.admin);
  await compare('Update, until its webhook arrives', DELIVERY);
  const credentials = { email: ROOT_EMAIL, password: PASSWORD };
  const signIn: Call = () => ok(server.cms.anonymous.post('/api/admin/auth/login', credentials));
  for (const [name, call] of Object.entries({ 'Sign in': signIn, ...commands(server, engine) })) {
    await time(name, () => Promise.resolve(call));
  }

  const label = ENGINE_LABELS[engine];
  print(
    `${label}: one call at a time, as the median of ${rounds} after a first that isn't counted.`,
  );
  printTable(['Feature', 'Inputs', 'Small, ms', 'Large, ms'], rows);
  const name = `${label}: the worst growth of a feature's time ÷ that of its input`;
  return judge(name, Math.max(...growths), { is: '≤', limit: 1.2 });
}

async function medianMs(rounds: number, prepare: () => Promise<Call>): Promise<number> {
  const times = [];
  while (times.length <= rounds) {
    const call = await prepare();
    const startedAt = performance.now();
    await call();
    times.push(performance.now() - startedAt);
  }
  return quantile(times.slice(1), 0.5);
}
