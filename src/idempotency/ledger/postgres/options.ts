import type { PoolConfig } from 'pg';
import { LedgerError } from '../transaction.js';

/** From the weakest to the strongest. */
export const ISOLATION_LEVELS = ['read committed', 'repeatable read', 'serializable'] as const;

/** The second argument of `PgLedger`. */
export interface PgLedgerOptions {
  /** The schema of the ledger's tables, which nothing else may use. Default `onceward_ledger`. */
  readonly schema?: string;
  /** With `false`, the boot only checks that `PgLedger.sql()` has been run. */
  readonly createTables?: boolean;
  /** The level of the ledger's transactions. By default, the database's own. */
  readonly isolation?: 'read committed' | 'repeatable read' | 'serializable';
  /** How long a query in a transaction waits for a lock. Default 4,000. */
  readonly lockTimeoutMs?: number;
  /** How long a transaction may go without a query before PostgreSQL ends it. Default 60,000. */
  readonly idleTimeoutMs?: number;
}

export type Settings = Required<Omit<PgLedgerOptions, 'isolation'>> &
  Pick<PgLedgerOptions, 'isolation'>;

/** For a connection, and for the answer to one of the ledger's own statements. */
export const WAIT_TIMEOUT_MS = 10_000;

const MAX_TIMEOUT_MS = 2 ** 31 - 1;
const DURATION = `a whole number of milliseconds from 1 to ${MAX_TIMEOUT_MS}`;
const isDuration = (value: unknown): boolean =>
  Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_TIMEOUT_MS;

const RULES: Record<keyof Settings, [isValid: (value: unknown) => boolean, expected: string]> = {
  schema: [
    (value) => typeof value === 'string' && /^[a-z_][a-z0-9_]{0,62}$/.test(value),
    'at most 63 of a to z, digits and _, with no digit first',
  ],
  createTables: [(value) => typeof value === 'boolean', 'true or false'],
  isolation: [
    (value) => ISOLATION_LEVELS.some((level) => level === value),
    `one of: ${ISOLATION_LEVELS.join(', ')}`,
  ],
  lockTimeoutMs: [isDuration, DURATION],
  idleTimeoutMs: [isDuration, DURATION],
};

export function resolveSettings(config: PoolConfig, options: PgLedgerOptions): Settings {
  const problems = [...configProblems(config), ...optionProblems(options)];
  if (problems.length > 0) throw new LedgerError(problems.join('\n'));
  return {
    schema: options.schema ?? 'onceward_ledger',
    createTables: options.createTables ?? true,
    isolation: options.isolation,
    lockTimeoutMs: options.lockTimeoutMs ?? (Number(config.lock_timeout) || 4000),
    idleTimeoutMs:
      options.idleTimeoutMs ?? (Number(config.idle_in_transaction_session_timeout) || 60_000),
  };
}

function configProblems(config: unknown): string[] {
  if (typeof config !== 'object' || config === null || 'connect' in config) {
    return [
      'PgLedger makes its own pool. Give it the settings of one, such as { connectionString }, ' +
        'and use ledger.pool in place of yours.',
    ];
  }
  return Object.keys(RULES)
    .filter((name) => name in config)
    .map((name) => `PgLedger takes ${name} in its second argument, after the pool's settings.`);
}

function optionProblems(options: PgLedgerOptions): string[] {
  return Object.entries(options).flatMap(([name, value]: [string, unknown]) => {
    if (!Object.hasOwn(RULES, name)) {
      return `PgLedger has no option ${name}. It has: ${Object.keys(RULES).join(', ')}.`;
    }
    const [isValid, expected] = RULES[name as keyof Settings];
    return value === undefined || isValid(value) ? [] : `PgLedger's ${name} must be ${expected}.`;
  });
}
