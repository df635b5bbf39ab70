import type { ContentType } from '../../content-types/content-type.model.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { NEWEST_FIRST, keyCountOf } from '../search/query.model.js';
import type { Condition, Order, Position } from '../search/query.model.js';
import { badCursor, decodeCursor, encodeCursor, type Cursor } from './cursor.js';
import { readSort, spellSort } from './sort.js';

interface Asked {
  sort: string[];
  cursor?: string;
  /** Those of `q`, if it is given. */
  ranks?: Condition[];
}

/** A cursor keeps its order, so `sort` may be left out beside one, but may not differ. */
export function readOrder(
  context: CallerContext,
  type: ContentType,
  { sort, cursor: given, ranks }: Asked,
): { order: Order; after?: Position } {
  const terms = readSort(context, type, sort);
  if (!given) {
    if (terms.length > 0) return { order: { by: 'fields', terms } };
    return { order: ranks ? { by: 'rank', ranks } : NEWEST_FIRST };
  }
  const cursor = decodeCursor(given);
  const order = orderOf(context, type, cursor, ranks);
  if (cursor.keys.length !== keyCountOf(order)) throw badCursor();
  const kept = order.by === 'fields' ? spellSort(order.terms).join() : undefined;
  if (terms.length > 0 && spellSort(terms).join() !== kept) {
    const made = cursor.sort.length > 0 ? `with sort=${kept}` : 'without sort';
    throw badCursor(`was made ${made}: keep to that, or start again without the cursor`);
  }
  return { order, after: cursor };
}

export function cursorAt(order: Order, position: Position): string {
  const sort = order.by === 'fields' && order !== NEWEST_FIRST ? spellSort(order.terms) : [];
  return encodeCursor({ sort, ...position });
}

/** Anyone can make up a cursor, so its sort is checked like the parameter. */
function orderOf(
  context: CallerContext,
  type: ContentType,
  { sort, keys }: Cursor,
  ranks: Condition[] | undefined,
): Order {
  if (sort.length > 0) return { by: 'fields', terms: readSort(context, type, sort, 'cursor') };
  if (keys.length === 0) return NEWEST_FIRST;
  if (!ranks) throw badCursor('was made for a search: send the same q with it');
  if (!/^\d$/.test(keys[0] ?? '')) throw badCursor();
  return { by: 'rank', ranks };
}
