import type { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { OPERATORS, type Operator } from '../../fields/field-handler.js';
import { choices, type QueryParameters } from './parameters.js';

const MAX_VALUES = 200;
const MAX_GROUP_DEPTH = 3;

const GROUP = /\[[$_]?(or|and)\]\[(\d+)\]/gi;
const FILTER = /^filters((?:\[[$_]?(?:or|and)\]\[\d+\])*)((?:\[[^[\]]+\]){1,4})$/i;
const LIST_INDEX = /(?<=\[[$_]?(?:in|nin|notin)\])\[\d*\]$/i;

/** A filter as it is written, before its names are looked up. */
export interface WrittenFilter {
  /** What a refusal names. */
  parameter: string;
  /** The groups that it stands in, from the outermost, such as `or 0`. */
  groups: string[];
  /** A field, or a relation and a field of its target. Anything longer is a mistake. */
  path: string[];
  operator: Operator;
  /** Strapi's `$contains` and `$startsWith`, and Directus's equivalents, mind letter case. */
  matchCase: boolean;
  /** Strapi's `$ne` and `$notIn`, and Directus's equivalents, leave out entries with no value, as SQL does. */
  needsValue: boolean;
  /** Several only for `in` and `nin`. */
  texts: string[];
}

export const takesList = (operator: Operator): boolean => operator === 'in' || operator === 'nin';

export const isDenial = (operator: Operator): boolean => operator === 'ne' || operator === 'nin';

export const unknownOperator = (written: string): Checked<never> =>
  refuse('invalid_value', `has the unknown operator ${written}: use ${choices(OPERATORS)}`);

/** Takes apart `filters[a.b][op]`, Strapi's `filters[a][b][$op]`, `filters[a][in][0]` and `filters[or][0][a]`. */
export function writtenFilters(parameters: QueryParameters, problems: Problems): WrittenFilter[] {
  const filters = new Map<string, WrittenFilter>();
  for (const [key, given] of Object.entries(parameters)) {
    if (!/^filters\b/.test(key)) continue;
    const parameter = key.replace(LIST_INDEX, '');
    const head = filters.get(parameter) ?? problems.take(key, readName(parameter));
    if (!head) continue;
    const texts = (filters.get(parameter)?.texts ?? []).concat(given);
    filters.set(parameter, { ...head, parameter, texts });
  }
  return [...filters.values()].filter((filter) =>
    problems.take(filter.parameter, checkTexts(filter)),
  );
}

function checkTexts({ parameter, operator, texts }: WrittenFilter): Checked<true> {
  if (!takesList(operator) && texts.length > 1) {
    return refuse('invalid_value', 'must be given once; for several values use [in]');
  }
  if (texts.length > MAX_VALUES) return refuse('too_long', `takes at most ${MAX_VALUES} values`);
  // To Directus, whose spelling this is, the commas make a list. To us they are text.
  if (/\[_n?in\]$/i.test(parameter) && texts.length === 1 && texts[0]?.includes(',')) {
    const advice = `for several values, repeat the parameter; for a comma as text, write [${operator}]`;
    return refuse('invalid_value', `has a comma: ${advice}`);
  }
  return accept(true);
}

function readName(parameter: string): Checked<Omit<WrittenFilter, 'parameter' | 'texts'>> {
  const [, grouping = '', rest] = FILTER.exec(parameter) ?? [];
  if (!rest) {
    const forms = 'filters[<field>] or filters[<field>][<operator>]';
    return refuse('invalid_value', `must be written as ${forms}`);
  }
  if (/^\[\$not\]/i.test(rest)) {
    return refuse('not_allowed', "denies a group, which isn't offered: use [ne] or [nin]");
  }
  const groups = [...grouping.matchAll(GROUP)].map(
    ([, word = '', index]) => `${word.toLowerCase()} ${Number(index)}`,
  );
  if (groups.length > MAX_GROUP_DEPTH) {
    return refuse('too_long', `nests [or] and [and] more than ${MAX_GROUP_DEPTH} deep`);
  }
  const parts = rest.slice(1, -1).split('][');
  const last = parts.at(-1)?.trim().toLowerCase() ?? '';
  const operator = parts.length > 1 ? findOperator(last) : undefined;
  const path = (operator ? parts.slice(0, -1) : parts).flatMap((part) => part.split('.'));
  return accept({
    groups,
    path: path.map((name) => name.trim()),
    operator: operator ?? 'eq',
    matchCase: operator !== undefined && /^[$_](contains|starts_?with)$/.test(last),
    needsValue: operator !== undefined && isDenial(operator) && /^[$_]/.test(last),
  });
}

/** Directus's and Strapi's words for what ours mean. */
const SYNONYMS = new Map<string, Operator>([
  ['neq', 'ne'],
  ['notin', 'nin'],
  ['startswith', 'starts_with'],
  ['startswithi', 'starts_with'],
  ['istarts_with', 'starts_with'],
  ['icontains', 'contains'],
  ['containsi', 'contains'],
]);

/** Also takes Strapi's `$gte` and Directus's `_gte`. */
function findOperator(written: string): Operator | undefined {
  const word = written.replace(/^[$_]/, '');
  return OPERATORS.find((operator) => operator === word) ?? SYNONYMS.get(word);
}
