import { parseOptions, USAGE, type Options, type PartName } from './options.js';
import { baseline } from './parts/baseline.js';
import { cache } from './parts/cache/cache.js';
import { content } from './parts/content/content.js';
import { cost } from './parts/cost/cost.js';
import { dbos } from './parts/dbos/dbos.js';
import { delivery } from './parts/delivery/delivery.js';
import { entryPoints } from './parts/entry-points.js';
import { features } from './parts/features/features.js';
import { ledgers } from './parts/ledgers.js';
import { media } from './parts/media/media.js';
import { memory } from './parts/memory/memory.js';
import { neighbour } from './parts/neighbour/neighbour.js';
import { outbox } from './parts/outbox/outbox.js';
import { overload } from './parts/overload.js';
import { payload } from './parts/payload/payload.js';
import { rules } from './parts/rules.js';
import { spreadsheets } from './parts/spreadsheets.js';
import { strapi } from './parts/strapi.js';
import { describeMachine } from './report/machine.js';
import { print, progress } from './report/output.js';
import { printTargets, type Target } from './report/targets.js';
import { prepare } from './rig/prepare.js';
import { Scope } from './rig/scope.js';

type Part = (options: Options) => Promise<Target[]>;

const RUN: Record<PartName, Part> = {
  cost,
  'entry-points': entryPoints,
  ledgers,
  dbos,
  outbox,
  memory,
  payload,
  strapi,
  baseline,
  features,
  content,
  rules,
  spreadsheets,
  media,
  delivery,
  cache,
  overload,
  neighbour,
};
const QUICK_WARNING =
  '**This is a --quick run. It shows that the tools work; its figures mean nothing.**';
const EXIT = { met: 0, fault: 1, missed: 2, interrupted: 130 };

async function run(options: Options): Promise<number> {
  prepare(options);
  print(describeMachine());
  if (options.quick) print(QUICK_WARNING);

  const targets: Target[] = [];
  let faults = 0;
  for (const part of options.parts) {
    const started = Date.now();
    print(`## ${part}`);
    try {
      targets.push(...(await RUN[part](options)));
    } catch (error) {
      faults++;
      print(`**The part \`${part}\` failed:** ${messageOf(error)}`);
    }
    print(`(\`${part}\` took ${Math.round((Date.now() - started) / 1000)} s.)`);
  }

  print('## Targets');
  printTargets(targets);
  if (options.quick) print(QUICK_WARNING);
  if (faults > 0) print(`**${faults} of the parts failed, and their targets are not listed.**`);
  if (faults > 0) return EXIT.fault;
  return options.quick || targets.every(({ met }) => met) ? EXIT.met : EXIT.missed;
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    progress('stopping the servers');
    void Scope.closeAll().finally(() => process.exit(EXIT.interrupted));
  });
}

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) print(USAGE);
  else process.exitCode = await run(options);
} catch (error) {
  console.error(`${messageOf(error)}\nSee: npm run bench -- --help`);
  process.exitCode = EXIT.fault;
}
