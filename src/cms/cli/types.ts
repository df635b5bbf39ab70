import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { ApiError, createClient, GaveUpError } from '../../client/index.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { LOCALES_FILE } from '../schema-files/file-paths.js';
import { SchemaFolder } from './schema-folder.js';
import { typesSource, type Described, type Schema } from './types-source.js';

const USAGE = `Writes the Types of createClient<Types>() from @onceward/client.

Usage:
  onceward types --url <Admin API> --token <token> [--out <file>]
  onceward types --dir <folder of schema files> [--out <file>]

Options:
  --url     Such as http://localhost:3001
  --token   A signed-in user's. By default, ONCEWARD_TOKEN
  --tenant  For a super admin: the slug of another tenant
  --dir     As "onceward schema pull" writes it
  --out     By default, standard output`;

const TEXT = { type: 'string' } as const;
const HELP = { type: 'boolean', short: 'h' } as const;
const OPTIONS = { url: TEXT, token: TEXT, tenant: TEXT, dir: TEXT, out: TEXT, help: HELP };

interface Locales {
  readonly enabled_locales: string[];
}

/** Runs `onceward types`, and gives the exit code. */
export async function runTypes(args: string[]): Promise<number> {
  try {
    const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
    const { url, dir, out, tenant, token = process.env.ONCEWARD_TOKEN } = values;
    if (values.help) {
      console.log(USAGE);
      return 0;
    }
    if (positionals.length > 0 || Boolean(url) === Boolean(dir)) {
      throw new Error('types takes either --url or --dir. See "onceward types --help".');
    }
    const source = typesSource(
      await (url ? readServer(url, token, tenant) : readFolder(dir ?? '')),
    );
    if (out) await writeFile(out, source);
    else process.stdout.write(source);
    return 0;
  } catch (error) {
    console.error(`onceward: ${messageOf(error)}`);
    return 1;
  }
}

async function readServer(url: string, token?: string, tenant?: string): Promise<Schema> {
  if (!token) throw new Error("--url needs a signed-in user's token, as --token or ONCEWARD_TOKEN");
  const cms = createClient({ url, token, tenant, attempts: 3 });
  try {
    const [types, components, locales] = await Promise.all([
      cms.request<Described[]>('/api/admin/schemas'),
      cms.request<Described[]>('/api/admin/components'),
      cms.request<Locales>('/api/admin/localization/locales'),
    ]);
    return { types, components, locales: locales.enabled_locales };
  } catch (cause) {
    if (cause instanceof GaveUpError)
      throw new Error(`${url} can't be reached. ${cause.message}`, { cause });
    if (!(cause instanceof ApiError) || cause.status !== 404) throw cause;
    throw new Error(`${url} is not the Admin API, whose port is 3001 by default`, { cause });
  }
}

async function readFolder(folder: string): Promise<Schema> {
  if (!existsSync(join(folder, 'types'))) throw new Error(`${folder} has no folder named types`);
  const files = await new SchemaFolder(folder).read();
  const definitionsIn = (name: string): Described[] =>
    Object.keys(files)
      .filter((path) => path.startsWith(`${name}/`))
      .map((path) => files[path] as Described);
  return {
    types: definitionsIn('types'),
    components: definitionsIn('components'),
    locales: (files[LOCALES_FILE] as Locales | undefined)?.enabled_locales,
  };
}
