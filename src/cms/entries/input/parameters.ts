import { findField, type ContentType, type Field } from '../../content-types/content-type.model.js';
import { accept, refuse, type Checked } from '../../fields/checked.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { maySee, visibleFields } from '../reading/entry-view.js';
import { BUILT_INS, type BuiltIn } from '../search/query.model.js';

/** A query string by parameter. Brackets are part of a name, and a repeated one has a list. */
export type QueryParameters = Record<string, string | string[]>;

const MAX_NAMES_SHOWN = 30;

/** The parameters that are lists, with their spellings: `sort`, `sort[]` and `sort[0]`. */
export const LISTS = {
  sort: /^sort(\[\d*\])?$/,
  fields: /^fields(\[\d*\])?$/,
  populate: /^populate(\[\d*\])?$/,
};

/** The items of `name=a,b`, which may also be repeated. */
export function listIn(parameters: QueryParameters, name: keyof typeof LISTS): string[] {
  return Object.entries(parameters)
    .filter(([key]) => LISTS[name].test(key))
    .flatMap(([, value]) => value)
    .flatMap((list) => list.split(','))
    .map((item) => item.trim())
    .filter((item) => item !== '');
}

export const HIDDEN_SIDE = 'is the other side of a relation that you may not read';

/** What would work, for the end of a refusal. */
export function choices(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN);
  if (names.length > shown.length) return `${shown.join(', ')} or another field`;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} or ${shown.at(-1)}` : shown.join();
}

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
  if (field && maySee(context, type, field)) return accept(field);
  const builtIns = BUILT_INS.filter((builtIn) => !findField(type, builtIn));
  const builtIn = builtIns.find((known) => known === name);
  if (builtIn) return accept(builtIn);
  const offered = visibleFields(context, type).filter(isOffered);
  const names = choices([...builtIns, ...offered.map((each) => each.name)]);
  return refuse('unknown_field', `is not a field of ${type.name} that you can use: use ${names}`);
}
