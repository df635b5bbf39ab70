import { isNested, isRelation } from '../../content-types/content-type.model.js';
import type {
  ContentType,
  Definition,
  RelationField,
  ValueField,
} from '../../content-types/content-type.model.js';
import { parseBoolean } from '../../fields/types/boolean.js';
import { readId } from '../../fields/types/relation.js';
import { readingsOf } from '../../fields/words.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isSearched, searchTitleOf } from '../indexing/layout.js';
import { isEditor, visibleFields } from '../reading/entry-view.js';
import type { Reading } from '../reading/reading.js';
import type { Condition, Criteria, Order, Position, Search } from '../search/query.model.js';
import { FilterReader } from './filters.js';
import { readOrder } from './order.js';
import { listIn, type QueryParameters } from './parameters.js';

const MAX_WORDS = 64;
const WORD = /[\p{L}\p{M}\p{N}]{1,100}/gu;

/** Which entries a request for a list asks for, and in what order. */
export interface ListQuery {
  criteria: Criteria;
  order: Order;
  after?: Position;
}

export async function readListQuery(
  reading: Reading,
  type: ContentType,
  cursor?: string,
): Promise<ListQuery> {
  const { context, parameters } = reading;
  const criteria = await new FilterReader(reading, type).read(parameters);
  const search = readSearchText(context, type, parameters.q);
  if (search) criteria.conditions.push(search.condition);
  const sort = listIn(parameters, 'sort');
  return { criteria, ...readOrder(context, type, { sort, cursor, ranks: search?.ranks }) };
}

/** Reads `count`. */
export function wantsTotal({ count = '' }: QueryParameters): boolean {
  if (count === '') return false;
  const read = parseBoolean(String(count));
  if (read.kind === 'accepted') return read.value;
  throw ValidationFailed.of('count', read.code, `count ${read.reason}`);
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

  const { view } = type;
  const search = (among: Search['among']): Condition =>
    readings.length === 1
      ? { kind: 'search', words, among, view }
      : {
          kind: 'any',
          conditions: readings.map((words) => ({ kind: 'search', words, among, view })),
        };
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
  // A component's JSON holds its private members too.
  const scanned = visible.filter((field) => !isNested(field) || isEditor(context, type));
  const condition: Condition = usesIndex
    ? search(seesPrivate ? 'all' : 'public')
    : {
        kind: 'any',
        conditions: [inTitle, containsAll(scanned, text.match(WORD)?.slice(0, MAX_WORDS) ?? words)],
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
  const lacking = words.map((text): Condition => {
    const conditions = fields.map((field): Condition => ({
      kind: 'contains',
      field,
      text,
      matchCase: false,
      atStart: false,
    }));
    return { kind: 'not', condition: { kind: 'any', conditions } };
  });
  return { kind: 'not', condition: { kind: 'any', conditions: lacking } };
}
