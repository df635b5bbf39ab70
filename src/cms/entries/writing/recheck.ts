import { isRelation, type ContentType } from '../../content-types/content-type.model.js';
import { PatternMatcher } from '../../content-types/patterns/patterns.js';
import { checkStoredValue } from '../../content-types/values/field-value.js';
import { hasValue } from '../../content-types/values/json.js';
import type { Problems } from '../../content-types/values/problems.js';
import { Yielder } from '../../platform/yielder.js';
import type { EntryInput } from '../entry.model.js';

/**
 * Holds what was stored under earlier rules to the type's present ones, for the fields that the
 * input names. It leaves each value in the input as it is stored now.
 */
export async function recheck(
  type: ContentType,
  { values, links }: EntryInput,
  problems: Problems,
): Promise<void> {
  const patterns = new PatternMatcher();
  const yielder = new Yielder();
  for (const field of type.fields) {
    const { name, required } = field;
    const json = values.get(name);
    if (isRelation(field)) {
      if (required && links.get(field)?.length === 0) {
        const reason = `is required, and names no entry of ${field.relation_to} that still exists`;
        problems.add(name, 'required', reason);
      }
    } else if (hasValue(json)) {
      values.set(name, problems.take(name, await checkStoredValue(field, json, patterns)));
    } else if (required && values.has(name)) {
      problems.add(name, 'required', 'is required');
    }
    await yielder.yieldIfDue();
  }
}
