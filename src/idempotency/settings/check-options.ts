import type { IdempotencyStore } from '../ports/idempotency-store.js';
import type { ReceiptLedger } from '../ports/receipt-ledger.js';
import { SETTING_NAMES } from './catalog.js';
import type { IdempotencyOptions } from './idempotency.options.js';
import { ROUTE_DEFAULT_CHECKS, statusConflicts } from './idempotent-options.js';
import { aFunction, anything, optionProblems, type Check } from './option-checks.js';
import type { IdempotencySettings } from './settings.js';
import { IdempotencySetupError } from './setup.error.js';

function implementing(port: string, members: string[]): Check {
  return (value) => {
    if (typeof value !== 'object' || value === null) return `an instance of ${port}, not a class`;
    const missing = members.filter((member) => !(member in value));
    return missing.length > 0 ? `a whole ${port}; it has no ${missing.join(', ')}` : undefined;
  };
}

const aStore = implementing('IdempotencyStore', [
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
] satisfies (keyof IdempotencyStore)[]);

const CHECKS: Record<
  Exclude<keyof IdempotencyOptions, keyof IdempotencySettings> | 'store',
  Check
> = {
  ...ROUTE_DEFAULT_CHECKS,
  caller: aFunction,
  isAdmin: aFunction,
  mayReadAnswer: aFunction,
  audit: aFunction,
  liveSettings: aFunction,
  adminPath: (value) =>
    value === false || (typeof value === 'string' && /[^/\s]/.test(value))
      ? undefined
      : "a path such as 'admin/idempotency', or false",
  adminGuards: (value) =>
    Array.isArray(value) && value.every(isGuard)
      ? undefined
      : 'a list of guards, such as [JwtGuard]',
  store(value) {
    if (typeof value === 'string') return undefined; // A name is checked as a setting.
    const isClient = typeof value === 'object' && value !== null && 'isCluster' in value;
    return isClient ? 'redisStore(client), not the client itself' : aStore(value);
  },
  receipts: implementing('ReceiptLedger', [
    'transaction',
    'insert',
    'find',
    'delete',
    'purge',
    'isLockTimeout',
  ] satisfies (keyof ReceiptLedger)[]),
};

/** Stops the boot on a misspelt or misshapen option, which would else fail on some later request. */
export function checkOptions(options: IdempotencyOptions = {}): IdempotencyOptions {
  const settings = Object.fromEntries(SETTING_NAMES.map((name) => [name, anything]));
  const problems = optionProblems('IdempotencyModule', options, { ...settings, ...CHECKS });
  if (problems.length === 0) problems.push(...statusConflicts('IdempotencyModule', options));
  if (problems.length > 0) throw new IdempotencySetupError(problems);
  return options;
}

function isGuard(guard: unknown): boolean {
  const instance: unknown = typeof guard === 'function' ? guard.prototype : guard;
  return typeof instance === 'object' && instance !== null && 'canActivate' in instance;
}
