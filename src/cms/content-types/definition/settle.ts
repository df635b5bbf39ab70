import { findField, memberNamesOf, takesOnDelete } from '../content-type.model.js';
import type { ContentType, Definition, Field, Rename } from '../content-type.model.js';
import { privateNamesOf } from '../private-names.js';
import { Problems } from '../values/problems.js';

/** A definition as it was sent. What it leaves unsaid depends on the type that it changes. */
export interface Proposal extends Omit<Definition, 'public_read'> {
  public_read?: boolean;
  /** Each field's `renamed_from`, by the field's name. */
  renamedFrom: Map<string, string>;
}

export interface Settled {
  definition: Definition;
  renames: Rename[];
  formerPrivateNames: string[];
}

/** Fills in what was left unsaid: a client that doesn't know of a protection must not lift it. */
export function settle(proposal: Proposal, before: ContentType | undefined): Settled {
  const { renamedFrom, ...said } = proposal;
  const public_read = said.public_read ?? before?.public_read ?? false;
  if (!before) return { definition: { ...said, public_read }, renames: [], formerPrivateNames: [] };

  const renames = findRenames(said.fields, renamedFrom, before);
  const fields = said.fields.map((field) => {
    const formerName = renames.find(({ to }) => to === field)?.from.name ?? field.name;
    return inherit(field, formerName, before);
  });
  const taken = new Set(fields.flatMap(memberNamesOf));
  return {
    definition: { ...said, fields, public_read },
    renames,
    formerPrivateNames: [...privateNamesOf(before)].filter((name) => !taken.has(name)),
  };
}

function inherit(field: Field, formerName: string, before: ContentType): Field {
  const kept = { ...field };
  const wasPrivate = memberNamesOf({ ...field, name: formerName }).some((name) =>
    privateNamesOf(before).has(name),
  );
  if (wasPrivate) kept.private ??= true;
  const former = findField(before, formerName);
  if (former && takesOnDelete(former) && former.on_delete && takesOnDelete(kept)) {
    kept.on_delete ??= former.on_delete;
  }
  return kept;
}

/** Leaves out renames that have happened, so that a definition can be sent again. */
function findRenames(
  fields: Field[],
  renamedFrom: Map<string, string>,
  before: ContentType,
): Rename[] {
  const problems = new Problems();
  const formerField = (name: string): Field | undefined =>
    before.fields.find((field) => field.name === name);
  const stays = (name: string): boolean =>
    !renamedFrom.has(name) && fields.some((field) => field.name === name);

  const renames = fields.flatMap((to, at): Rename[] => {
    const name = renamedFrom.get(to.name);
    if (name === undefined) return [];
    const from = formerField(name);
    if (formerField(to.name) && (!from || stays(name))) return [];
    if (from) return [{ from, to }];
    const reason = `names ${name}, which is not a field of ${before.name}`;
    problems.add(`fields.${at}.renamed_from`, 'not_found', reason);
    return [];
  });
  problems.throwIfAny();
  return renames;
}
