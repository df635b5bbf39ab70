import {
  memberNamesOf,
  takesOnDelete,
  privateNamesOf,
  idMemberOf,
  isBelongsTo,
} from '../content-type.model.js';
import type { ContentType, Definition, Field, Rename } from '../content-type.model.js';
import { Problems } from '../values/problems.js';

/** A definition as it was sent. What it leaves out is taken from the type that it changes. */
export interface Proposal extends Partial<Definition> {
  name: string;
  fields: Field[];
  /** Each field's `renamed_from`, by the field's name. */
  renamedFrom: Map<string, string>;
}

export interface DefinitionChange {
  definition: Definition;
  /** Absent if no field is renamed. */
  renaming?: Renaming;
  formerPrivateNames: string[];
}

/** Fills in what was left out: a client that doesn't know of a setting must not switch it off. */
export function resolveChange(
  proposal: Proposal,
  before: ContentType | undefined,
): DefinitionChange {
  const renames = before ? findRenames(proposal.fields, proposal.renamedFrom, before) : [];
  const fields = proposal.fields.map((field) => {
    const formerName = renames.find(({ to }) => to === field)?.from.name ?? field.name;
    return inherit(field, formerName, before);
  });
  const definition: Definition = {
    name: proposal.name,
    display_name: proposal.display_name ?? before?.display_name ?? proposal.name,
    fields,
    with_draft_publish: proposal.with_draft_publish ?? before?.with_draft_publish ?? false,
    with_soft_delete: proposal.with_soft_delete ?? before?.with_soft_delete ?? false,
    public_read: proposal.public_read ?? before?.public_read ?? false,
  };
  if (!before) return { definition, formerPrivateNames: [] };

  const renaming = new Renaming(renames, before);
  const taken = new Set(fields.flatMap(memberNamesOf));
  const oncePrivate = [...privateNamesOf(before)].flatMap((name) => [
    name,
    renaming.moves.get(name) ?? name,
  ]);
  return {
    definition,
    renaming: renames.length > 0 ? renaming : undefined,
    formerPrivateNames: [...new Set(oncePrivate)].filter((name) => !taken.has(name)),
  };
}

function inherit(field: Field, formerName: string, before: ContentType | undefined): Field {
  const kept = { ...field };
  const formerNames = memberNamesOf({ ...field, name: formerName });
  if (before && formerNames.some((name) => privateNamesOf(before).has(name))) kept.private ??= true;
  if (takesOnDelete(kept)) {
    const former = before?.fields.filter(takesOnDelete).find(({ name }) => name === formerName);
    kept.on_delete ??= former?.on_delete ?? 'restrict';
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
  const formerFields = new Map(before.fields.map((field) => [field.name, field]));
  const renames = new Map<string, Rename>();
  fields.forEach((to, at) => {
    const name = renamedFrom.get(to.name);
    if (name === undefined) return;
    const from = formerFields.get(name);
    if (from) {
      renames.set(to.name, { from, to });
    } else if (!formerFields.has(to.name)) {
      const reason = `names ${name}, which is not a field of ${before.name}`;
      problems.add(`fields.${at}.renamed_from`, 'not_found', reason);
    }
  });
  problems.throwIfAny();

  // If both fields exist and the first stays as it is, the old name has been used again since.
  const names = new Set(fields.map(({ name }) => name));
  const hasHappened = ({ from, to }: Rename): boolean =>
    formerFields.has(to.name) && names.has(from.name) && !renames.has(from.name);
  for (let done; (done = [...renames.values()].find(hasHappened));) renames.delete(done.to.name);
  return [...renames.values()];
}

/** Where stored members go when fields are renamed. All move at once, so two names can swap. */
export class Renaming {
  /** The new name of each member that moves, by its old one. */
  readonly moves = new Map<string, string>();
  /**
   * Names that a renamed field takes over. What a revision still holds under one is set aside, as
   * `<name>:<version of the type>`, which no field can be called.
   */
  readonly displaced = new Set<string>();

  constructor(
    readonly renames: readonly Rename[],
    before: ContentType,
  ) {
    for (const { from, to } of renames) {
      this.moves.set(from.name, to.name);
      if (isBelongsTo(from) && isBelongsTo(to)) this.moves.set(idMemberOf(from), idMemberOf(to));
    }
    for (const name of renames.flatMap(({ to }) => memberNamesOf(to))) {
      if (this.moves.has(name)) continue;
      this.displaced.add(name);
      this.moves.set(name, `${name}:${before.version}`);
    }
  }

  /** Whether fields trade names, so that the same definition sent again would move them again. */
  get isSwap(): boolean {
    const sources = new Map(this.renames.map(({ from, to }) => [to.name, from.name]));
    return [...sources.keys()].some((start) => {
      let name = sources.get(start);
      while (name !== undefined && name !== start) name = sources.get(name);
      return name === start;
    });
  }

  /** The type without the fields that lose their values or their name. */
  remainderOf(type: ContentType): ContentType {
    return { ...type, fields: type.fields.filter(({ name }) => !this.moves.has(name)) };
  }
}
