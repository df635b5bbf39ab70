import type { TypeOf } from '../../content-types/catalog/catalog.js';
import { findField, isRelation } from '../../content-types/content-type.model.js';
import type {
  ContentType,
  Definition,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import { readId } from '../../fields/types/relation.js';
import { readingsOf } from '../../fields/words.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isSearched, searchTitleOf } from '../indexing/layout.js';
import { visibleFields } from '../reading/entry-view.js';
import type { Condition, Criteria, Order, Position, Search } from '../search/query.model.js';
import { writtenFilters } from './filter-syntax.js';
import { FilterReader } from './filters.js';
import { readOrder } from './order.js';
import { listIn, type QueryParameters } from './parameters.js';
import { readSelection, type Selection } from './selection.js';

const MAX_WORDS = 64;
const WORD = /[\p{L}\p{M}\p{N}]{1,100}/gu;

/** All that a request for a list says, besides how many entries it wants. */
export interface ListQuery {
  criteria: Criteria;
  order: Order;
  after?: Position;
  selection: Selection;
}

export async function readListQuery(
  context: CallerContext,
  type: ContentType,
  { parameters, cursor }: { parameters: QueryParameters; cursor?: string },
  typeOf: TypeOf,
): Promise<ListQuery> {
  const criteria = await new FilterReader(context, type, typeOf).read(parameters);
  const search = readSearchText(context, type, parameters.q);
  if (search) criteria.conditions.push(search.condition);
  const sort = listIn(parameters, 'sort');
  return {
    criteria,
    ...readOrder(context, type, { sort, cursor, ranks: search?.ranks }),
    selection: readSelection(context, type, parameters),
  };
}

/**
 * The names of the types that a read's answer depends on: its own, and those that it populates or
 * filters through. It reads nothing, and so can be asked before the read.
 *
 * @param relation The field in the path of `/{id}/relations/{field}`.
 */
export function typesReadBy(
  type: Definition,
  parameters: QueryParameters,
  relation?: string,
): string[] {
  const filtered = writtenFilters(parameters, new Problems()).map(({ path }) => path[0]);
  const targets = [relation, ...filtered, ...listIn(parameters, 'populate')].flatMap((name) => {
    const field = name === undefined ? undefined : findField(type, name);
    return field && isRelation(field) ? [field.relation_to] : [];
  });
  return [...new Set([type.name, ...targets])];
}

export function findRelation(type: Definition, name: string): RelationField | undefined {
  return type.fields.filter(isRelation).find((field) => field.name === name);
}

interface SearchText {
  condition: Condition;
  /** What makes a match better, from the best. */
  ranks: Condition[];
}

/** Reads `q`. A blank one asks for nothing, and one without words finds nothing. */
function readSearchText(
  context: CallerContext,
  type: ContentType,
  given: string | string[] = '',
): SearchText | undefined {
  if (typeof given !== 'string') {
    throw ValidationFailed.of('q', 'invalid_value', 'q must be given once, with all its words');
  }
  const text = given.trim();
  if (text === '') return undefined;
  const readings = readingsOf(text);
  const [words = []] = readings;
  if (words.length > MAX_WORDS) {
    throw ValidationFailed.of('q', 'too_long', `q must have at most ${MAX_WORDS} words`);
  }
  const nothing: Condition = { kind: 'any', conditions: [] };
  if (words.length === 0) return { condition: nothing, ranks: [nothing] };

  const search = (among: Search['among']): Condition =>
    readings.length === 1
      ? { kind: 'search', words, among }
      : { kind: 'any', conditions: readings.map((words) => ({ kind: 'search', words, among })) };
  const visible = visibleFields(context, type).filter(isSearched) as ValueField[];
  const hidden = type.fields.filter(
    (field) => isSearched(field) && !visible.includes(field as ValueField),
  );
  const title = searchTitleOf(type);
  const inTitle = title && visible.includes(title) ? search('title') : nothing;
  // The index tells only the title's and private fields' words from the rest. So where it can't
  // leave out just the hidden fields, the visible ones are read.
  const seesPrivate = visible.some((field) => field.private);
  const usesIndex = hidden.every((field) => field.private && !seesPrivate);
  const condition: Condition = usesIndex
    ? search(seesPrivate ? 'all' : 'public')
    : {
        kind: 'any',
        conditions: [inTitle, containsAll(visible, text.match(WORD)?.slice(0, MAX_WORDS) ?? words)],
      };
  const id = readId(text);
  if (id.kind === 'refused') {
    return { condition, ranks: usesIndex ? [search('title'), search('repeated')] : [inTitle] };
  }
  const hasId: Condition = { kind: 'equals', subject: 'id', values: [id.value] };
  return { condition: { kind: 'any', conditions: [hasId, condition] }, ranks: [hasId] };
}

/** Each of the words is in one of the fields, in any letter case. */
function containsAll(fields: ValueField[], words: string[]): Condition {
  const lacking = words.map((word): Condition => {
    const text = word;
    const conditions = fields.map((field): Condition => ({
      kind: 'contains',
      field,
      text,
      matchCase: false,
    }));
    return { kind: 'not', condition: { kind: 'any', conditions } };
  });
  return { kind: 'not', condition: { kind: 'any', conditions: lacking } };
}
