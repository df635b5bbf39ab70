import type { Field } from '../../content-types/content-type.model.js';
import { isRecord } from '../../content-types/values/json.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import { handlerOf } from '../../fields/handlers.js';

const idOf = (given: unknown): unknown =>
  isRecord(given) && typeof given.id === 'string' ? given.id : given;

/** Turns populated entries and files back into ids, so that what was read can be sent back. */
export function unpopulated(field: Field, given: unknown): unknown {
  if (!handlerOf(field).references) return given;
  return Array.isArray(given) ? given.map(idOf) : idOf(given);
}

/**
 * For data that has both `<field>` and `<field>_id`. A plain id as `<field>` was never read, so it is
 * the edit. A populated entry was read too, so if the two differ either could be.
 */
export function checkIdBeside(field: Field, target: unknown, id: unknown): Checked<undefined> {
  return isRecord(target) && target.id !== id
    ? refuse('invalid_value', `differs from ${field.name}.id: send only the one that you mean`)
    : accept(undefined);
}
