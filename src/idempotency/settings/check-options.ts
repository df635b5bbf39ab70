import { Allow, ValidateBy, ValidateIf, type ValidationArguments } from 'class-validator';
import type { IdempotencyStore } from '../ports/idempotency-store.js';
import { IDEMPOTENCY_SETTINGS } from './catalog.js';
import type { IdempotencyOptions } from './idempotency.options.js';
import { RouteDefaultRules, statusConflicts } from './idempotent-options.js';
import type { IdempotencySettings } from './settings.js';
import { IdempotencySetupError } from './setup.error.js';
import { Is, IsFunction, optionProblems } from './validation.js';

const STORE_MEMBERS = [
  'info',
  'claim',
  'renew',
  'finish',
  'release',
  'peek',
  'countReplay',
  'list',
  'count',
  'find',
  'delete',
  'deleteTenant',
  'ping',
  'close',
] satisfies (keyof IdempotencyStore)[];

function Implements(port: string, members: string[]): PropertyDecorator {
  const missingIn = (value: object): string[] => members.filter((member) => !(member in value));
  const validate = (value: unknown): boolean => isInstance(value) && missingIn(value).length === 0;
  const message = ({ value }: ValidationArguments): string =>
    isInstance(value)
      ? `must be a whole ${port}; it has no ${missingIn(value).join(', ')}`
      : `must be an instance of ${port}, not a class`;
  return ValidateBy({ name: 'implements', validator: { validate } }, { message });
}

type OwnOption = Exclude<keyof IdempotencyOptions, keyof IdempotencySettings>;

class ModuleRules extends RouteDefaultRules implements Record<OwnOption, unknown> {
  @IsFunction() caller: unknown;
  @IsFunction() isAdmin: unknown;
  @IsFunction() mayReadAnswer: unknown;
  @IsFunction() redactReplay: unknown;
  @IsFunction() audit: unknown;
  @IsFunction() liveSettings: unknown;

  // Not `instanceof`: an application may load the module both as ESM and as CommonJS.
  @Is(
    'a ledger: a PgLedger, or an instance of a class that extends SqlLedger or ReceiptLedger',
    (value) => 'afterEnd' in Object(value),
  )
  receipts: unknown;

  @Is(
    "a path such as 'admin/idempotency', or false",
    (value) => value === false || (typeof value === 'string' && /[^/\s]/.test(value)),
  )
  adminPath: unknown;

  @Is(
    'a list of guards, such as [JwtGuard]',
    (value) => Array.isArray(value) && value.every(isGuard),
  )
  adminGuards: unknown;

  // The lowest decorator is checked first. A store's name is checked as a setting.
  @Implements('IdempotencyStore', STORE_MEMBERS)
  @Is('redisStore(client), not the client itself', (value) => !('isCluster' in Object(value)))
  @ValidateIf((_, value) => typeof value !== 'string')
  store: unknown;
}

// The settings are checked once they have been merged with the environment.
for (const { option } of IDEMPOTENCY_SETTINGS) Allow()(ModuleRules.prototype, option);

/** Stops the boot on a misspelt or misshapen option, which would otherwise fail a later request. */
export function checkOptions(options: IdempotencyOptions = {}): IdempotencyOptions {
  // A value may be a client or a ledger that holds a password, so none is shown.
  const problems = optionProblems('IdempotencyModule', options, ModuleRules, {
    showsValues: false,
  });
  if (problems.length === 0) problems.push(...statusConflicts('IdempotencyModule', options));
  if (problems.length > 0) throw new IdempotencySetupError(problems);
  return options;
}

function isGuard(guard: unknown): boolean {
  const instance: unknown = typeof guard === 'function' ? guard.prototype : guard;
  return isInstance(instance) && 'canActivate' in instance;
}

function isInstance(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}
