import { parseBoolean, parseDuration, parseList } from './values.js';

/** How a setting's text is read, and how to tell somebody what it should have been. */
export interface Format<T> {
  readonly expected: string;
  parse(text: string): T | undefined;
}

const DAY_MS = 86_400_000;
const WRITE_METHODS = ['POST', 'PUT', 'PATCH', 'DELETE'];
const MIN_SECRET_LENGTH = 32;

function durationUpTo(days: number, example: string): Format<number> {
  return {
    expected: `a duration with its unit, above zero and at most ${days}d, such as ${example}`,
    parse(text) {
      const ms = parseDuration(text);
      return ms !== undefined && ms > 0 && ms <= days * DAY_MS ? ms : undefined;
    },
  };
}

export const retention = durationUpTo(3650, '24h');

/** Node's timers overflow a little past 24 days. */
export const delay = (example: string): Format<number> => durationUpTo(24, example);

export const boolean: Format<boolean> = { expected: 'true or false', parse: parseBoolean };

export const bytes = (example: number): Format<number> => ({
  expected: `a whole number of bytes above zero, such as ${example}`,
  parse: (text) => (/^\d{1,15}$/.test(text) && Number(text) > 0 ? Number(text) : undefined),
});

/** Empty text is no limit. */
export const byteLimit = (example: number): Format<number> => ({
  ...bytes(example),
  parse: (text) => (text === '' ? Infinity : bytes(example).parse(text)),
});

export const methods: Format<ReadonlySet<string>> = {
  expected: `a comma list of ${WRITE_METHODS.join(', ')}, such as POST,PUT, or none`,
  parse(text) {
    if (text.toLowerCase() === 'none') return new Set();
    const names = parseList(text.toUpperCase());
    const known = names.length > 0 && names.every((name) => WRITE_METHODS.includes(name));
    return known ? new Set(names) : undefined;
  },
};

export const keyspace: Format<string> = {
  expected: 'up to 64 letters, digits and _ . : -, such as idem',
  parse: (text) => (/^[\w.:-]{1,64}$/.test(text) ? text : undefined),
};

export const secrets: Format<readonly string[]> = {
  expected:
    `a comma list of secrets of ${MIN_SECRET_LENGTH} characters or more each, ` +
    'such as the output of `openssl rand -hex 32`',
  parse(text) {
    const list = parseList(text);
    return list.every((secret) => secret.length >= MIN_SECRET_LENGTH) ? list : undefined;
  },
};

export const oneOf = <Word extends string>(words: readonly Word[]): Format<Word> => ({
  expected: `one of ${words.join(', ')}`,
  parse: (text) => words.find((word) => word === text.toLowerCase()),
});

export const anyText: Format<string> = { expected: 'text', parse: (text) => text };
