import { findField, type ContentType, type Field } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { maySee, visibleFields } from '../reading/visibility.js';
import { BUILT_INS, type BuiltIn } from '../search/query.model.js';
import { choices } from './parameters.js';

/**
 * The field or the built-in that a query names. A field that the caller may not see is refused just
 * as an unknown one is.
 *
 * @param isOffered Picks the fields that a refusal lists.
 */
export function readSubject(
  context: CallerContext,
  type: ContentType,
  name: string,
  isOffered: (field: Field) => boolean = () => true,
): Checked<Field | BuiltIn> {
  const field = findField(type, name);
  if (field && maySee(context, field)) return accept(field);
  const builtIns = BUILT_INS.filter((builtIn) => !findField(type, builtIn));
  const builtIn = builtIns.find((known) => known === name);
  if (builtIn) return accept(builtIn);
  const offered = visibleFields(context, type).filter(isOffered);
  const names = choices([...builtIns, ...offered.map((each) => each.name)]);
  return refuse('unknown_field', `is not a field of ${type.name} that you can use: use ${names}`);
}
