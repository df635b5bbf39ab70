/** What the manual says that a query means, in the plainest code. It shares none with the server. */

export interface Row {
  id: string;
  state: 'published' | 'draft' | 'deleted';
  /** With `id`, `created_at` and `updated_at`. A relation holds its rows. */
  values: Record<string, any>;
}

export interface Filter {
  path: string;
  operator: string;
  values: any[];
}

export interface Query {
  filters: Filter[];
  /** If there are any, all the filters of one must hold. */
  or: Filter[][];
  sort: string[];
  words: string[];
  states: Row['state'][];
}

const SEARCHED = ['title', 'name', 'body'];
const isTime = (name: string) => /^(at|time|created_at|updated_at)$/.test(name);

const plain = (text: string) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();
const wordsIn = (text: string | null = '') =>
  plain((text ?? '').replace(/<[^>]*>/g, ' ')).match(/[\p{L}\p{N}]+/gu) ?? [];

function compare(name: string, a: any, b: any): number {
  if (isTime(name)) {
    const isDay = b.length === 10;
    return isDay ? a.slice(0, 10).localeCompare(b) : Date.parse(a) - Date.parse(b);
  }
  if (typeof a !== 'string') return Number(a > b) - Number(a < b);
  return Buffer.compare(Buffer.from(plain(a)), Buffer.from(plain(b)));
}

function holds(name: string, value: any, { operator, values }: Filter): boolean {
  switch (operator) {
    case 'null':
      return true;
    case 'contains':
      return value.toLowerCase().includes(values[0].toLowerCase());
    case 'starts_with':
      return value.toLowerCase().startsWith(values[0].toLowerCase());
    case 'lt':
      return compare(name, value, values[0]) < 0;
    case 'lte':
      return compare(name, value, values[0]) <= 0;
    case 'gt':
      return compare(name, value, values[0]) > 0;
    case 'gte':
      return compare(name, value, values[0]) >= 0;
    default:
      return values.some((each) =>
        isTime(name) ? compare(name, value, each) === 0 : value === each,
      );
  }
}

function meets(row: Row, filter: Filter): boolean {
  const [first = '', second] = filter.path.split('.');
  const own = row.values[first];
  const values = Array.isArray(own)
    ? own.filter(({ state }) => state !== 'deleted').map((target) => target.values[second ?? 'id'])
    : [own];
  const found = values.some((value) => value != null && holds(second ?? first, value, filter));
  const isDenied =
    ['ne', 'nin'].includes(filter.operator) || (filter.operator === 'null' && filter.values[0]);
  return isDenied ? !found : found;
}

function hasAll(held: string[], words: string[]): boolean {
  const wanted = words.map(plain);
  const last = wanted.pop()!;
  return wanted.every((word) => held.includes(word)) && held.some((word) => word.startsWith(last));
}

const allWords = ({ values }: Row) => SEARCHED.flatMap((name) => wordsIn(values[name]));

function rankOf(row: Row, words: string[]): number {
  if (hasAll(wordsIn(row.values.title), words)) return 0;
  const all = allWords(row);
  const repeated = all.filter((word) => all.filter((other) => other === word).length >= 3);
  return hasAll(repeated, words) ? 1 : 2;
}

function inOrder({ sort, words }: Query, a: Row, b: Row): number {
  const byId = a.id < b.id ? -1 : 1;
  if (sort.length === 0) return (words.length > 0 && rankOf(a, words) - rankOf(b, words)) || -byId;
  for (const term of sort) {
    const name = term.replace('-', '');
    const [x, y] = [a.values[name], b.values[name]];
    const order =
      x == null || y == null
        ? Number(x == null) - Number(y == null)
        : compare(name, x, y) * (term === name ? 1 : -1);
    if (order !== 0) return order;
  }
  return byId;
}

export function answerTo(query: Query, rows: Row[]): string[] {
  return rows
    .filter((row) => query.states.includes(row.state))
    .filter((row) => query.filters.every((filter) => meets(row, filter)))
    .filter(
      (row) =>
        query.or.length === 0 || query.or.some((all) => all.every((filter) => meets(row, filter))),
    )
    .filter((row) => query.words.length === 0 || hasAll(allWords(row), query.words))
    .sort((a, b) => inOrder(query, a, b))
    .map(({ id }) => id);
}

/** A translation's own values. A relation that it leaves empty, like a null, is no value. */
export interface Translation {
  state: 'published' | 'draft';
  values: Record<string, any>;
}

export interface TranslatedRow extends Row {
  translations: Record<string, Translation>;
}

/** A row as it reads along a chain of locales. With `withDrafts`, the first may be unpublished. */
export function inLocale(row: TranslatedRow, chain: string[], withDrafts: boolean) {
  const shown = chain.filter((locale, at) => {
    const state = row.translations[locale]?.state;
    return state === 'published' || (state && withDrafts && at === 0);
  });
  const values = { ...row.values };
  for (const locale of shown.toReversed()) {
    for (const [name, value] of Object.entries(row.translations[locale]!.values)) {
      if (Array.isArray(value) ? value.length > 0 : value !== null) values[name] = value;
    }
  }
  for (const [name, value] of Object.entries(values)) {
    if (Array.isArray(value)) values[name] = value.map((each) => inLocale(each, chain, withDrafts));
  }
  const isHidden = withDrafts && row.translations[chain[0]!]?.state === 'draft';
  const state = isHidden && row.state === 'published' ? 'draft' : row.state;
  return { id: row.id, state, values, isTranslated: chain.length === 0 || shown[0] === chain[0] };
}
