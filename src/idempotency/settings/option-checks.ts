import { inspect } from 'node:util';

/** Says what an option must be, if it isn't. */
export type Check = (value: unknown) => string | undefined;

export const aFunction: Check = (value) => (typeof value === 'function' ? undefined : 'a function');

/** For an option that is checked where it is read. */
export const anything: Check = () => undefined;

/** A line for each option that is unknown or misshapen, each beginning with `subject`. */
export function optionProblems(
  subject: string,
  options: unknown,
  checks: Readonly<Partial<Record<string, Check>>>,
  { showsValues = false } = {},
): string[] {
  if (typeof options !== 'object' || options === null) {
    return [`${subject} takes an object of options, not ${shown(options)}`];
  }
  const problems = [];
  for (const [name, value] of Object.entries(options)) {
    const check = Object.hasOwn(checks, name) ? checks[name] : undefined;
    const expected = value === undefined ? undefined : check?.(value);
    if (!check) {
      const known = Object.keys(checks).join(', ');
      problems.push(`${subject} has no option ${JSON.stringify(name)}. It has: ${known}`);
    } else if (expected !== undefined) {
      const given = showsValues ? `, not ${shown(value)}` : '';
      problems.push(`${subject}: ${name} must be ${expected}${given}`);
    }
  }
  return problems;
}

function shown(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 40, breakLength: Infinity });
}
