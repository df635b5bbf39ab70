import { parseArgs } from 'node:util';
import { ApiError, createClient, GaveUpError, type RequestOptions } from '../../client/index.js';
import { messageOf } from '../platform/errors/boot.error.js';
import type { SchemaChangeDto, SchemaChangesDto } from '../schema-files/schema-files.dto.js';
import type { SchemaDiffDto, SchemaFilesDto } from '../schema-files/schema-files.dto.js';
import { SchemaFolder } from './schema-folder.js';

const USAGE = `Keeps content types, components, locales and access rules in files.

Usage:
  onceward schema pull    Write the server's schema into the folder
  onceward schema diff    Say what apply would change, and why it would be refused
  onceward schema apply   Make the server's schema that of the folder, all or nothing.
                          Unless it only adds, run diff first: apply refuses if the
                          server or the files have changed since

Options:
  --url <Admin API>       By default, http://localhost:3001
  --token <token>         An admin's. By default, ONCEWARD_TOKEN
  --tenant <slug>         For a super admin: another tenant
  --dir <folder>          By default, schema
  --check                 diff: exit with 3 if anything would change
  --plan <plan>           apply: the plan that a diff printed on another machine
  --allow-removals        apply: remove the types, fields, components, locales and
                          rules that the files lack
  --discard-translations  diff, apply: go ahead with a change that erases translations

Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 see --check.`;

const FLAG = { type: 'boolean' } as const;
const TEXT = { type: 'string' } as const;
const OPTIONS = {
  url: { ...TEXT, default: 'http://localhost:3001' },
  dir: { ...TEXT, default: 'schema' },
  token: TEXT,
  tenant: TEXT,
  plan: TEXT,
  check: FLAG,
  'allow-removals': FLAG,
  'discard-translations': FLAG,
  help: { ...FLAG, short: 'h' },
} as const;

type Options = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'];

/** The options that each action takes, besides those that name the server and the folder. */
const ACTIONS = {
  pull: [],
  diff: ['check', 'discard-translations'],
  apply: ['plan', 'allow-removals', 'discard-translations'],
} satisfies Record<string, (keyof Options)[]>;

type Action = keyof typeof ACTIONS;

/** A change passes over every entry of the types that it reaches. */
const LONGEST_WAIT_MS = 3_600_000;
const PROGRESS_EVERY_MS = 5000;

/** Runs `onceward schema`, and gives the exit code. */
export async function runSchema(args: string[]): Promise<number> {
  let command: SchemaCommand;
  let action: Action;
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    if (values.help) {
      console.log(USAGE);
      return 0;
    }
    action = readAction(positionals, values);
    command = new SchemaCommand(values);
  } catch (error) {
    console.error(
      `onceward: ${messageOf(error)}\nRun "onceward schema --help" to see what it takes.`,
    );
    return 2;
  }
  try {
    return await command[action]();
  } catch (error) {
    for (const reason of command.explain(error)) console.error(`onceward: ${asFlags(reason)}`);
    return 1;
  }
}

function readAction([name = '', ...more]: string[], options: Options): Action {
  if (!Object.hasOwn(ACTIONS, name) || more.length > 0) {
    throw new Error('schema takes one of pull, diff and apply');
  }
  const own: string[] = ACTIONS[name as Action];
  const stray = Object.values(ACTIONS)
    .flat()
    .find((option) => option in options && !own.includes(option));
  if (stray) throw new Error(`schema ${name} doesn't take --${stray}`);
  return name as Action;
}

class SchemaCommand {
  private readonly client: ReturnType<typeof createClient>;
  private readonly folder: SchemaFolder;
  /** The server and the tenant that a plan is for. */
  private readonly target: string;

  constructor(private readonly options: Options) {
    const { url, dir, tenant, token = process.env.ONCEWARD_TOKEN } = options;
    if (!token) throw new Error("schema needs an admin's token, as --token or ONCEWARD_TOKEN");
    const patience = { attempts: 5, timeoutMs: LONGEST_WAIT_MS, deadlineMs: LONGEST_WAIT_MS };
    this.client = createClient({ url, token, tenant, ...patience });
    this.folder = new SchemaFolder(dir);
    this.target = `${new URL(url).origin} ${tenant ?? ''}`;
  }

  async pull(): Promise<number> {
    const { files } = await this.request<SchemaFilesDto>('');
    for (const path of await this.folder.replace(files)) console.log(`Deleted ${path}.`);
    console.log(`Wrote ${Object.keys(files).length} files into ${this.options.dir}.`);
    return 0;
  }

  async diff(): Promise<number> {
    const { changes, refusals, plan } = await this.send<SchemaDiffDto>('/diff', { key: false });
    await this.folder.keepPlan(this.target, plan);
    print(changes);
    for (const reason of refusals) console.error(`Would be refused: ${asFlags(reason)}`);
    if (refusals.length > 0) return 1;
    if (changes.length === 0) return 0;
    const removes = changes.some(({ action }) => action === 'remove');
    console.log(`\nPlan: ${plan}${removes ? '\nApplying it needs --allow-removals.' : ''}`);
    return this.options.check ? 3 : 0;
  }

  async apply(): Promise<number> {
    const plan = this.options.plan ?? (await this.folder.planFor(this.target));
    const query = { plan, allow_removals: this.options['allow-removals'] };
    const { changes } = await this.send<SchemaChangesDto>('/apply', { query });
    await this.folder.dropPlan(this.target);
    print(changes);
    if (changes.length > 0) console.log('\nApplied.');
    return 0;
  }

  explain(error: unknown): string[] {
    const { origin } = new URL(this.options.url);
    if (error instanceof GaveUpError) {
      const outcome = error.key ? ' Run diff to see whether the files were applied.' : '';
      return [`${origin} can't be reached. ${error.message}.${outcome}`];
    }
    if (!(error instanceof ApiError)) return [messageOf(error)];
    if (error.status === 404) return [`${error.message}. Is ${origin} the Admin API?`];
    const refusals = (error.body.refusals as { error: string }[] | undefined) ?? [];
    const reasons = [
      ...error.errors.map(({ message }) => message),
      ...refusals.map((each) => each.error),
    ];
    return reasons.length > 0 ? reasons : [error.message];
  }

  private async send<T>(path: string, options: RequestOptions): Promise<T> {
    const query = { ...options.query, discard_translations: this.options['discard-translations'] };
    const body = { files: await this.folder.read() };
    return this.request(path, { ...options, method: 'POST', query, body });
  }

  private async request<T>(path: string, options?: RequestOptions): Promise<T> {
    const startedAt = Date.now();
    const progress = setInterval(() => {
      console.error(`Waiting for the server: ${Math.round((Date.now() - startedAt) / 1000)} s`);
    }, PROGRESS_EVERY_MS);
    try {
      return await this.client.request<T>(`/api/admin/schema-files${path}`, options);
    } finally {
      clearInterval(progress);
    }
  }
}

/** The server's advice names its query parameters, which are flags here. */
const asFlags = (reason: string): string =>
  reason.replace(/\?(allow|discard)_(removals|translations)=true/, '--$1-$2');

function print(changes: SchemaChangeDto[]): void {
  if (changes.length === 0) console.log('The server has the schema of these files.');
  changes.forEach(({ file, description }, at) => {
    if (file !== changes[at - 1]?.file) console.log(file);
    console.log(`  ${description}`);
  });
}
