import type { TypeOf } from '../../content-types/catalog/catalog.js';
import { findField, isRelation } from '../../content-types/content-type.model.js';
import type { ContentType, Definition } from '../../content-types/content-type.model.js';
import type { RelationField } from '../../content-types/content-type.model.js';
import { Problems } from '../../content-types/values/problems.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import type { Criteria, Order, Position } from '../search/query.model.js';
import { writtenFilters } from './filter-syntax.js';
import { FilterReader } from './filters.js';
import { readOrder } from './order.js';
import { listIn, type QueryParameters } from './parameters.js';
import { readSearchText } from './search-text.js';
import { readSelection, type Selection } from './selection.js';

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
