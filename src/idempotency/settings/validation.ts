import { inspect } from 'node:util';
import { getMetadataStorage, ValidateBy, validateSync } from 'class-validator';
import { parseDuration } from './values.js';

/** A class whose properties carry class-validator's decorators, each with a message "must be …". */
export type Rules = new () => object;

const DAY_MS = 86_400_000;

/** Answers may be kept for ten years. Node's timers overflow a little past 24 days. */
export const MAX_DAYS = { retention: 3650, timer: 24 };

export function Is(expected: string, test: (value: unknown) => boolean): PropertyDecorator {
  return ValidateBy({ name: 'is', validator: { validate: test } }, mustBe(expected));
}

export function mustBe(expected: string): { message: string } {
  return { message: `must be ${expected}` };
}

export function IsFunction(): PropertyDecorator {
  return Is('a function', (value) => typeof value === 'function');
}

export function IsWholeNumber(least: number, most: number): PropertyDecorator {
  return Is(
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && Number(value) >= least && Number(value) <= most,
  );
}

export function IsDuration(maxDays: number, example: string): PropertyDecorator {
  const expected = `a duration with its unit, above zero and at most ${maxDays}d, such as ${example}`;
  return Is(expected, (value) => {
    const ms = typeof value === 'string' ? (parseDuration(value) ?? 0) : 0;
    return ms > 0 && ms <= maxDays * DAY_MS;
  });
}

/** The message for each property that breaks its rule; undefined for one that has no rule. */
export function validate(rules: Rules, values: object): [name: string, message?: string][] {
  const errors = validateSync(Object.assign(new rules(), values), {
    whitelist: true,
    forbidNonWhitelisted: true,
    skipUndefinedProperties: true,
    stopAtFirstError: true,
  });
  return errors.map(({ property, constraints = {} }) => [
    property,
    constraints.whitelistValidation ? undefined : Object.values(constraints)[0],
  ]);
}

/** A line for each option that is unknown or misshapen, each beginning with `subject`. */
export function optionProblems(
  subject: string,
  options: unknown,
  rules: Rules,
  { showsValues = true } = {},
): string[] {
  if (typeof options !== 'object' || options === null) {
    return [`${subject} takes an object of options, not ${shown(options)}`];
  }
  return validate(rules, options).map(([name, message]) => {
    if (!message)
      return `${subject} has no option ${JSON.stringify(name)}. It has: ${namesOf(rules)}`;
    const given = showsValues ? `, not ${shown(Reflect.get(options, name))}` : '';
    return `${subject}: ${name} ${message}${given}`;
  });
}

function namesOf(rules: Rules): string {
  const metadata = getMetadataStorage().getTargetValidationMetadatas(rules, '', true, false);
  return [...new Set(metadata.map(({ propertyName }) => propertyName))].join(', ');
}

function shown(value: unknown): string {
  return inspect(value, { depth: 0, maxStringLength: 40, breakLength: Infinity });
}
