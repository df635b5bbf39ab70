import { memberNamesOf, type ContentType } from './content-type.model.js';

const known = new WeakMap<ContentType, ReadonlySet<string>>();

/**
 * The members of an entry's, a draft's or a revision's data that only editors may see: those of
 * private fields, and of fields that were private when they were removed or renamed.
 */
export function privateNamesOf(type: ContentType): ReadonlySet<string> {
  let names = known.get(type);
  if (!names) {
    const current = type.fields.filter((field) => field.private).flatMap(memberNamesOf);
    names = new Set([...current, ...type.formerPrivateNames]);
    known.set(type, names);
  }
  return names;
}
