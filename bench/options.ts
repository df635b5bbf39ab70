import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { ENGINES, type EngineName } from '../test/support/test-database.js';
import { CASES, SIZES, type CaseName, type Size } from './parts/neighbour/cases.js';
import { FORMS, LEDGERS, type Form, type LedgerName } from './server/protocol.js';

export const PARTS = [
  'cost',
  'entry-points',
  'ledgers',
  'dbos',
  'outbox',
  'memory',
  'payload',
  'strapi',
  'baseline',
  'features',
  'content',
  'rules',
  'spreadsheets',
  'media',
  'delivery',
  'cache',
  'overload',
  'neighbour',
] as const;
export const WORKLOADS = ['no-key', 'first-use', 'replay'] as const;

export type PartName = (typeof PARTS)[number];
export type Workload = (typeof WORKLOADS)[number];

export const USAGE = `Usage: npm run bench -- [part]... [options]

Parts of the module (all parts, if none is named):
  cost          CPU a request beside a bare application and two peers; Redis round trips
  entry-points  a route, run, a mutation and a message, on a small and a large input
  ledgers       on each database: keyed against unkeyed inserts; reads against the plain driver
  dbos          checkouts in three steps against DBOS's; round trips
  outbox        the relay against Graphile Worker; backlogs, resuming and the operations routes at ten times the size
  memory        a key in Redis; the full memory store; a large answer, upload and "onceward copy"

Parts of the CMS:
  payload       creates, reads and lists against Payload's, on PostgreSQL; a populated list's queries
  strapi        creates, reads and lists against Strapi's
  baseline      the same against the checkout that --baseline names, if any
  features      each feature, the console and each command, on a small and a large input
  content       sorts, ranges and searches at 20,000 against 200,000 entries, also in a second locale
  rules         reads and creates under 100 access rules against none; an own list at ten times the entries
  spreadsheets  imported rows against single creates; import and export of 500,000 against 50,000 rows
  media         memory during uploads; downloads against express.static; 50 requests for one size
  delivery      webhooks and capture unused against off; a hanging subscriber; capturing everything; backlogs
  cache         a hit against an uncached list; memory after 100,000 and 1,000,000 distinct URLs
  overload      four times the load that it can take
  neighbour     a quiet tenant beside a noisy one

Options:
  --baseline PATH     cost, baseline: also compare with the built checkout at this path
  --rounds N          interleaved rounds of each comparison
  --duration SECONDS  of one turn in a round; of the whole load in overload
  --warm-up SECONDS   for each form and workload (6); twice this where CPU is compared
  --processes N       cost, ledgers: fresh processes of each form, over which the rounds are spread (5)
  --forms LIST        cost: ${FORMS.join(',')}
  --workloads LIST    cost: ${WORKLOADS.join(',')}
  --cases LIST        neighbour: ${CASES.join(',')}
  --sizes LIST        neighbour: ${SIZES.join(',')}
  --rows N            spreadsheets: rows of the larger file (500,000)
  --ledgers LIST      ledgers: ${LEDGERS.join(',')}
  --entries N         rules: the larger size, in thousands of entries (200)
  --engines LIST      ${ENGINES.join(',')}
  --cpu-prof          cost, entry-points, dbos, payload, strapi, spreadsheets: after the rounds, profile each warm server under its load
  --quick             only show that the tools work: the figures mean nothing
  --no-build          use dist/ as it is

Tables go to stdout as Markdown, progress to stderr. The exit code is 1 after a wrong answer or
another fault, and 2 after a missed target.`;

export interface Options {
  readonly parts: readonly PartName[];
  readonly forms: readonly Form[];
  readonly workloads: readonly Workload[];
  readonly cases: readonly CaseName[];
  readonly sizes: readonly Size[];
  readonly ledgers: readonly LedgerName[];
  readonly engines: readonly EngineName[];
  /** The full path of another built checkout. */
  readonly baseline?: string;
  readonly entries?: number;
  readonly rounds?: number;
  readonly rows?: number;
  readonly durationSeconds?: number;
  readonly warmUpSeconds: number;
  readonly processes: number;
  readonly cpuProf: boolean;
  readonly quick: boolean;
  readonly build: boolean;
  readonly help: boolean;
}

export function parseOptions(args: string[]): Options {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean', default: false } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      baseline: text,
      entries: text,
      rounds: text,
      rows: text,
      duration: text,
      'warm-up': text,
      processes: text,
      forms: text,
      workloads: text,
      cases: text,
      sizes: text,
      ledgers: text,
      engines: text,
      'cpu-prof': flag,
      quick: flag,
      'no-build': flag,
      help: flag,
    },
  });
  const { quick, help } = values;
  const baseline = builtCheckout(values.baseline);
  return {
    parts: positionals.length > 0 ? choose('A part', positionals, PARTS) : PARTS,
    baseline,
    forms: chooseForms(values.forms?.split(','), baseline),
    workloads: choose('--workloads', values.workloads?.split(','), WORKLOADS),
    cases: choose('--cases', values.cases?.split(','), CASES),
    sizes: choose('--sizes', values.sizes?.split(',') ?? (quick ? ['tenth'] : undefined), SIZES),
    ledgers: choose('--ledgers', values.ledgers?.split(','), LEDGERS),
    engines: choose('--engines', values.engines?.split(','), ENGINES),
    entries: wholeNumber('--entries', values.entries),
    rounds: wholeNumber('--rounds', values.rounds),
    rows: wholeNumber('--rows', values.rows, 1_000_000),
    durationSeconds: seconds('--duration', values.duration),
    warmUpSeconds: seconds('--warm-up', values['warm-up']) ?? (quick ? 0.3 : 6),
    processes: wholeNumber('--processes', values.processes) ?? (quick ? 1 : 5),
    cpuProf: values['cpu-prof'],
    build: !values['no-build'],
    quick,
    help,
  };
}

function choose<T extends string>(
  what: string,
  given: string[] | undefined,
  known: readonly T[],
): readonly T[] {
  const unknown = given?.find((name) => !known.includes(name as T));
  if (unknown !== undefined) {
    throw new Error(`${what} must be one of ${known.join(', ')}, not "${unknown}"`);
  }
  return known.filter((name) => given?.includes(name) ?? true);
}

/** The form `baseline` runs whenever there is one. */
function chooseForms(given: string[] | undefined, baseline: string | undefined): readonly Form[] {
  if (baseline) return choose('--forms', given && [...given, 'baseline'], FORMS);
  if (given?.includes('baseline')) throw new Error('The form "baseline" needs --baseline');
  return choose('--forms', given, FORMS).filter((form) => form !== 'baseline');
}

function builtCheckout(path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  if (existsSync(join(path, 'dist/main.js'))) return resolve(path);
  throw new Error(`--baseline must be a built checkout, but "${path}" has no dist/main.js`);
}

function wholeNumber(option: string, text: string | undefined, most = 9999): number | undefined {
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
  throw new Error(`${option} must be a whole number from 1 to ${most}, not "${text}"`);
}

function seconds(option: string, text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (Number(text) > 0 && Number(text) <= 86_400) return Number(text);
  throw new Error(`${option} must be a number of seconds up to 86400, such as 0.5, not "${text}"`);
}
