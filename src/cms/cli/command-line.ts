import { parseArgs } from 'node:util';

export interface StrapiImport {
  readonly kind: 'import';
  readonly archive: string;
  readonly tenant: string;
  readonly allPublic: boolean;
  readonly isDryRun: boolean;
}

export type Task =
  | { readonly kind: 'reset-password'; readonly email?: string }
  | { readonly kind: 'backup'; readonly file: string }
  | { readonly kind: 'prune-audit'; readonly day: string }
  | { readonly kind: 'copy'; readonly to: string };

export type Command =
  | Task
  | StrapiImport
  | { readonly kind: 'serve' | 'help' | 'version' }
  | { readonly kind: 'types' | 'schema'; readonly args: string[] }
  | { readonly kind: 'invalid'; readonly problem: string };

export const USAGE = `Onceward: a headless CMS in which a write with an Idempotency-Key runs once.

Usage:
  onceward                         Serve the Admin API and the console on port 3001,
                                   and the Content API on port 3002
  onceward reset-password [email]  Give a user a new password, which is asked for, or
                                   read from standard input. Without an email, the
                                   user is the only super admin
  onceward schema --help           Keep types, components, locales and access rules
                                   in files, and apply them to another server
  onceward backup <file>           Copy the SQLite database and its media files,
                                   also while they are in use
  onceward copy --to <URL>         Copy the SQLite database of a stopped server into
                                   an empty PostgreSQL
  onceward import strapi <archive> Import what "strapi export --no-encrypt" wrote.
      --tenant <slug>              The tenant to import into, if not "default"
      --dry-run                    Only say what will carry over, and what can't
      --public-files               Also make public the files of a storage provider
  onceward prune-audit <day>       Remove the audit log's rows from before that day
  onceward types --help            Write TypeScript types for @onceward/client

Options:
  -h, --help                       Show this text
  -v, --version                    Show the version

Settings come from the environment, and from .env in the working directory.
The package's .env.example lists them all.`;

const invalid = (problem: string): Command => ({ kind: 'invalid', problem });

const OPTIONS = {
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
  to: { type: 'string' },
} as const;

/** No message repeats an option's value, which may hold a password. */
export function parseCommand(args: string[]): Command {
  const [first, ...rest] = args;
  if (first === 'types' || first === 'schema') return { kind: first, args: rest };
  const { values, positionals, tokens } = parseArgs({
    args,
    options: OPTIONS,
    strict: false,
    tokens: true,
  });
  if (values.help) return { kind: 'help' };
  if (values.version) return { kind: 'version' };

  const [name, operand, ...more] = positionals;
  if (name === 'copy') {
    return typeof values.to === 'string' && values.to && tokens.length === 2
      ? { kind: name, to: values.to }
      : invalid('copy takes one target, as in "onceward copy --to postgres://user@host/database"');
  }
  if (name === 'import') return parseImport(args);
  const option = tokens.find((token) => token.kind === 'option');
  if (option) return invalid(`unknown option ${JSON.stringify(option.rawName)}`);

  switch (name) {
    case undefined:
      return { kind: 'serve' };
    case 'help':
      return { kind: 'help' };
    case 'reset-password':
      return more.length === 0
        ? { kind: name, email: operand }
        : invalid('reset-password takes only an email, and asks for the password');
    case 'backup':
      return operand && more.length === 0
        ? { kind: name, file: operand }
        : invalid('backup takes one file name, as in "onceward backup copy.db"');
    case 'prune-audit':
      return operand && more.length === 0
        ? { kind: name, day: operand }
        : invalid('prune-audit takes the first day to keep, as YYYY-MM-DD');
    default:
      return invalid(`unknown command ${JSON.stringify(name)}`);
  }
}

function parseImport(args: string[]): Command {
  const options = {
    tenant: { type: 'string', default: 'default' },
    'dry-run': { type: 'boolean', default: false },
    'public-files': { type: 'boolean', default: false },
  } as const;
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const [, source, archive, ...more] = positionals;
    if (source !== 'strapi' || !archive || more.length > 0) {
      return invalid('import takes one archive, as in "onceward import strapi export.tar.gz"');
    }
    const { tenant, 'dry-run': isDryRun, 'public-files': allPublic } = values;
    return { kind: 'import', archive, tenant, isDryRun, allPublic };
  } catch (error) {
    return invalid((error as Error).message);
  }
}
