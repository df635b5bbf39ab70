import fc from 'fast-check';
import type { Call, Route } from '../support/routes/route.js';

const ODD_NAMES = [
  '__proto__',
  'constructor',
  'prototype',
  'toString',
  'length',
  'select',
  'id',
  '_status',
];
const ODD_TEXTS = [
  ...ODD_NAMES,
  ...[
    '',
    ' ',
    '\0',
    'a\0b',
    '\ud800',
    'a\udfff@example.com',
    '\u2028',
    '\r\n',
    '😀',
    'x'.repeat(3000),
  ],
  ...["'", '"', '\\', '%', "'; drop table entries; --", '$1', '?', '$.a', '(', '<b>'],
  ...['2023-02-29', '0000-00-00', '2030-01-31T25:00:00Z', '9999-12-31T23:59:60-23:59'],
  ...[
    '00000000-0000-0000-0000-000000000000',
    'ffffffff-ffff-4fff-bfff-fffffffffff',
    'MTpub3QtYW4taWQ',
  ],
  ...['-1', '0', '1.5', '1e999', '9'.repeat(30), 'NaN', 'null', 'true'],
];

/** As JSON text, since JavaScript can't hold some of them. */
const oddJson = fc.oneof(
  fc.constantFrom(...ODD_TEXTS).map((text) => JSON.stringify(text)),
  fc.constantFrom('1e999', '-1e999', '9007199254740993', '1e+308', '-1', '0', '0.5', '2147483648'),
  fc.constantFrom(
    'null',
    'true',
    '[]',
    '[null]',
    '[[]]',
    '[{}]',
    '["\\u0000"]',
    '{}',
    '{"length":1}',
  ),
  fc.constantFrom(...ODD_NAMES).map((name) => `{"${name}":{"${name}":null}}`),
  fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }).map((value) => JSON.stringify(value)),
);

const oddUrlText = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .constantFrom(...ODD_TEXTS)
      .map((text) => encodeURIComponent(Buffer.from(text).toString())),
  },
  fc.constantFrom('%', '%ff', '%ED%A0%80', '%2F', '%00'),
);

/** One way to spoil any request; `place` picks among the places that the request has. */
export const spoilers = fc.record({
  place: fc.noBias(fc.nat()),
  json: oddJson,
  urlText: oddUrlText,
  name: fc.constantFrom(...ODD_TEXTS),
  how: fc.constantFrom('replace', 'replace', 'replace', 'add', 'nest'),
});

export type Spoiler = typeof spoilers extends fc.Arbitrary<infer T> ? T : never;

export interface Spoiled {
  call: Call;
  /** A refusal must name one of these. Empty where there is no field to name. */
  names: string[];
  /** Where in the body a value was replaced. */
  replaced?: string[];
}

/** The places that a request has: those of its body first, then its path's and its query's. */
export function spoil(route: Route, call: Call, spoiler: Spoiler): Spoiled {
  const { params = {}, query = {}, body } = call;
  const inPath = Object.keys(params).filter((name) =>
    new RegExp(`[:*]${name}\\b`).test(route.name),
  );
  const ways = [
    ...placesIn(body).map(
      ({ path }) =>
        () =>
          spoilBody(call, path, spoiler),
    ),
    ...inPath.map((name) => () => ({
      call: { ...call, params: { ...params, [name]: spoiler.urlText } },
      names: [],
    })),
    ...[...Object.keys(query), 'unknown'].map((name) => () => spoilQuery(call, name, spoiler)),
  ];
  return ways[spoiler.place % ways.length]!();
}

/** What must not be left to chance: each text and number of a body, as one that can't be kept. */
export function certainSpoilers({ body }: Call): Spoiler[] {
  return placesIn(body).flatMap(({ value }, place) => {
    const json = { string: JSON.stringify(`${value}\0`), number: '9007199254740993' }[
      typeof value as string
    ];
    return json ? { place, json, how: 'replace' as const, name: '', urlText: '' } : [];
  });
}

function spoilQuery(call: Call, name: string, { how, urlText }: Spoiler): Spoiled {
  const spoiled = {
    replace: { [name]: urlText },
    add: { [name]: `${call.query?.[name] ?? ''}&${name}=${urlText}` },
    nest: { [`${name}[${urlText}]`]: '1' },
  }[how];
  return { call: { ...call, query: { ...call.query, ...spoiled } }, names: [name] };
}

function spoilBody(call: Call, path: string[], { how, json, name }: Spoiler): Spoiled {
  const write = (value: any, [next, ...rest]: string[]): string => {
    if (next === undefined) {
      const text = JSON.stringify(value);
      if (how === 'nest') return `[${text}]`;
      if (how === 'add' && text.startsWith('{"'))
        return `${text.slice(0, -1)},${JSON.stringify(name)}:${json}}`;
      return json;
    }
    const members = Object.entries(value).map(([key, member]) => {
      const text = key === next ? write(member, rest) : JSON.stringify(member);
      return Array.isArray(value) ? text : `${JSON.stringify(key)}:${text}`;
    });
    return Array.isArray(value) ? `[${members}]` : `{${members}}`;
  };
  // A refusal names a field of an entry without the `data` around it.
  const names =
    path.length === 0 || path.join() === 'data' ? [] : path.filter((key) => !/^\d+$/.test(key));
  return {
    call: { ...call, body: write(call.body, path) },
    names,
    replaced: how === 'replace' ? path : undefined,
  };
}

function placesIn(value: unknown, path: string[] = []): { path: string[]; value: unknown }[] {
  if (value === undefined) return [];
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return [{ path, value }, ...members.flatMap(([key, member]) => placesIn(member, [...path, key]))];
}
