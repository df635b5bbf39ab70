import { checkOptions, DURATION, type Rule, type Rules } from '../setup-checks.js';
import { LedgerError } from '../transaction.js';

/** From the weakest to the strongest. */
const ISOLATION_LEVELS = ['read committed', 'repeatable read', 'serializable'] as const;

/** The options that `PgLedger` and `MySqlLedger` share. */
export interface PooledLedgerOptions {
  /** With `false`, the boot only checks that the text of the ledger's static `sql()` has been run. */
  readonly createTables?: boolean;
  /** The level of the ledger's transactions, unless their first query asks for a stricter one. */
  readonly isolation?: 'read committed' | 'repeatable read' | 'serializable';
  /** How long a query in a transaction waits for a lock. Default 4,000. */
  readonly lockTimeoutMs?: number;
  /** How long a transaction may go without a query before the database ends it. Default 60,000. */
  readonly idleTimeoutMs?: number;
}

export type PooledSettings = Required<Omit<PooledLedgerOptions, 'isolation'>> &
  Pick<PooledLedgerOptions, 'isolation'>;

/** For a connection, and for the answer to one of the ledger's own statements. */
export const WAIT_TIMEOUT_MS = 10_000;
/** For the ledger's own statements, which must get through while transactions fill their pool. */
export const OWN_CONNECTIONS = 4;

const SHARED_RULES: Record<keyof PooledSettings, Rule> = {
  createTables: [(value) => typeof value === 'boolean', 'true or false'],
  isolation: [
    (value) => ISOLATION_LEVELS.some((level) => level === value),
    `one of: ${ISOLATION_LEVELS.join(', ')}`,
  ],
  lockTimeoutMs: DURATION,
  idleTimeoutMs: DURATION,
};

/** For a name that goes into SQL. */
export function identifierRule(maxLength: number): Rule {
  return [
    (value) =>
      typeof value === 'string' && /^[a-z_][a-z0-9_]*$/.test(value) && value.length <= maxLength,
    `at most ${maxLength} of a to z, digits and _, with no digit first`,
  ];
}

/** How a ledger's constructor is called. */
export interface Signature {
  readonly name: string;
  /** The pool's setting that takes a URL. */
  readonly urlSetting: string;
  /** For the options that only this ledger has. */
  readonly rules: Rules;
}

/** Checks a ledger's two arguments, and gives the shared options with their defaults. */
export function resolveShared(
  { name, urlSetting, rules: own }: Signature,
  config: unknown,
  options: PooledLedgerOptions,
  defaults: Pick<PooledLedgerOptions, 'lockTimeoutMs' | 'idleTimeoutMs'> = {},
): PooledSettings {
  const rules = { ...own, ...SHARED_RULES };
  const problems =
    typeof config !== 'object' || config === null || 'query' in config
      ? [
          `${name} makes its own pool. Give it the settings of one, such as { ${urlSetting} }, ` +
            'and use ledger.pool in place of yours.',
        ]
      : Object.keys(rules)
          .filter((option) => option in config)
          .map(
            (option) =>
              `${name} takes ${option} in its second argument, after the pool's settings.`,
          );
  checkOptions(name, rules, options, problems);
  return {
    createTables: options.createTables ?? true,
    isolation: options.isolation,
    lockTimeoutMs: options.lockTimeoutMs ?? (defaults.lockTimeoutMs || 4000),
    idleTimeoutMs: options.idleTimeoutMs ?? (defaults.idleTimeoutMs || 60_000),
  };
}

/** A level that isn't known counts as read committed. */
export function isStricter(level: string, than: string | undefined): boolean {
  const strengthOf = (one: string | undefined): number =>
    ISOLATION_LEVELS.findIndex((known) => known === one);
  return strengthOf(level) > Math.max(0, strengthOf(than));
}

export function tooLateFor(level: string, actual: string, ledger: string): LedgerError {
  return new LedgerError(
    `An inner transaction can't be ${level}: earlier queries have begun the ledger's, which is ` +
      `${actual}. Make it the first query, give ${ledger} the option isolation: '${level}', or lock the rows.`,
  );
}
