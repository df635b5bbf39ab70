import type { ContentType } from '../../content-types/content-type.model.js';
import { readId } from '../../fields/types/relation.js';
import { wordsOf } from '../../fields/words.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { isSearched } from '../indexing/layout.js';
import { visibleFields } from '../reading/visibility.js';
import type { Condition, Search } from '../search/query.model.js';

const MAX_WORDS = 32;

export interface SearchText {
  condition: Condition;
  /** What makes a match better, from the best. */
  ranks: Condition[];
}

/** Reads `q`. A blank one asks for nothing, and one without words finds nothing. */
export function readSearchText(
  context: CallerContext,
  type: ContentType,
  given: string | string[] = '',
): SearchText | undefined {
  if (typeof given !== 'string') {
    throw ValidationFailed.of('q', 'invalid_value', 'q must be given once, with all its words');
  }
  const text = given.trim();
  if (text === '') return undefined;
  const words = wordsOf(text);
  if (words.length > MAX_WORDS) {
    throw ValidationFailed.of('q', 'too_long', `q must have at most ${MAX_WORDS} words`);
  }
  const nothing: Condition = { kind: 'any', conditions: [] };
  if (words.length === 0) return { condition: nothing, ranks: [nothing] };

  const search = (among: Search['among']): Search => ({ kind: 'search', words, among });
  const seesPrivate = visibleFields(context, type).some(
    (field) => field.private && isSearched(field),
  );
  const condition = search(seesPrivate ? 'all' : 'public');
  const id = readId(text);
  if (id.kind === 'refused') return { condition, ranks: [search('title'), search('repeated')] };
  const hasId: Condition = { kind: 'equals', subject: 'id', values: [id.value] };
  return { condition: { kind: 'any', conditions: [hasId, condition] }, ranks: [hasId] };
}
