import { LedgerError } from './transaction.js';

export type Rule = [isValid: (value: unknown) => boolean, expected: string];
export type Rules = Readonly<Record<string, Rule>>;

const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const DURATION: Rule = [
  (value) => Number.isInteger(value) && Number(value) >= 1 && Number(value) <= MAX_TIMEOUT_MS,
  `a whole number of milliseconds from 1 to ${MAX_TIMEOUT_MS}`,
];

/** Throws one error for all that is wrong with a ledger's options, after `others` of its arguments. */
export function checkOptions(
  ledger: string,
  rules: Rules,
  options: object,
  others: readonly string[],
): void {
  const names = Object.keys(rules);
  const problems = [...others];
  for (const [option, value] of Object.entries(options) as [string, unknown][]) {
    const rule = names.includes(option) ? rules[option] : undefined;
    if (!rule) problems.push(`${ledger} has no option ${option}. It has: ${names.join(', ')}.`);
    else if (value !== undefined && !rule[0](value))
      problems.push(`${ledger}'s ${option} must be ${rule[1]}.`);
  }
  if (problems.length > 0) throw new LedgerError(problems.join('\n'));
}

/** The parts of the message for storage that another application has claimed. */
interface ClaimWording {
  /** With its verb, as in "PgLedger's schema x belongs". */
  readonly belongs: string;
  /** The call that gives an application storage of its own. */
  readonly separate: string;
  /** How to give up the claim. */
  readonly release: string;
}

/** Two applications on the same storage would replay each other's keys, and take each other's messages. */
export function assertOwnKeyspace(
  owner: string | undefined,
  keyspace: string,
  { belongs, separate, release }: ClaimWording,
): void {
  if (owner === keyspace) return;
  throw new LedgerError(
    `${belongs} to an application with the keyspace ${JSON.stringify(owner)}, and this one has ` +
      `${JSON.stringify(keyspace)}. Give each application its own: ${separate}. ` +
      `If you only renamed the keyspace, ${release}`,
  );
}
