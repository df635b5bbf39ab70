import type { Problems } from '../../content-types/values/problems.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { OPERATORS, type Operator } from '../../fields/field-handler.js';
import { choices, type QueryParameters } from './parameters.js';

const MAX_VALUES = 200;

/** A filter as it is written, before its names are looked up. */
export interface WrittenFilter {
  /** What a refusal names. */
  parameter: string;
  /** A field, or a relation and a field of its target. Anything longer is a mistake. */
  path: string[];
  operator: Operator;
  /** Strapi's `$contains` and Directus's `_contains` mind letter case. */
  matchCase: boolean;
  /** Strapi's `$ne` and Directus's `_neq` leave out entries with no value, as SQL does. */
  needsValue: boolean;
  /** Several only for `in`. */
  texts: string[];
}

export const unknownOperator = (written: string): Checked<never> =>
  refuse('invalid_value', `has the unknown operator ${written}: use ${choices(OPERATORS)}`);

/** Takes apart `filters[a.b][op]`, Strapi's `filters[a][b][$op]`, and `filters[a][in][0]`. */
export function writtenFilters(parameters: QueryParameters, problems: Problems): WrittenFilter[] {
  const filters = new Map<string, WrittenFilter>();
  for (const [key, given] of Object.entries(parameters)) {
    if (!/^filters\b/.test(key)) continue;
    const parameter = key.replace(/(?<=\[[$_]?in\])\[\d*\]$/i, '');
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
  if (operator !== 'in' && texts.length > 1) {
    return refuse('invalid_value', 'must be given once; for several values use [in]');
  }
  if (texts.length > MAX_VALUES) return refuse('too_long', `takes at most ${MAX_VALUES} values`);
  // To Directus, whose spelling this is, the commas make a list. To us they are text.
  if (/\[_in\]$/i.test(parameter) && texts.length === 1 && texts[0]?.includes(',')) {
    const advice = 'for several values, repeat the parameter; for a comma as text, write [in]';
    return refuse('invalid_value', `has a comma: ${advice}`);
  }
  return accept(true);
}

function readName(parameter: string): Checked<Omit<WrittenFilter, 'parameter' | 'texts'>> {
  if (!/^filters(\[[^[\]]+\]){1,4}$/.test(parameter)) {
    const forms = 'filters[<field>] or filters[<field>][<operator>]';
    return refuse('invalid_value', `must be written as ${forms}`);
  }
  if (/^filters\[\$(or|and|not)\]/i.test(parameter)) {
    const advice =
      'all filters must hold; for one of several values use [in], and to deny one [ne]';
    return refuse('not_allowed', `groups filters, which isn't offered: ${advice}`);
  }
  const parts = parameter.slice('filters['.length, -1).split('][');
  const last = parts.at(-1)?.trim().toLowerCase() ?? '';
  const operator = parts.length > 1 ? findOperator(last) : undefined;
  const path = (operator ? parts.slice(0, -1) : parts).flatMap((part) => part.split('.'));
  return accept({
    path: path.map((name) => name.trim()),
    operator: operator ?? 'eq',
    matchCase: operator === 'contains' && /^[$_]contains$/.test(last),
    needsValue: operator === 'ne' && /^[$_]/.test(last),
  });
}

/** Directus's and Strapi's words for what ours mean. */
const SYNONYMS = new Map<string, Operator>([
  ['neq', 'ne'],
  ['icontains', 'contains'],
  ['containsi', 'contains'],
]);

/** Also takes Strapi's `$gte` and Directus's `_gte`. */
function findOperator(written: string): Operator | undefined {
  const word = written.replace(/^[$_]/, '');
  return OPERATORS.find((operator) => operator === word) ?? SYNONYMS.get(word);
}
