import type { ExpectedVersions } from '../../platform/http/versions.js';
import {
  componentsIn,
  idMemberOf,
  identityOf,
  isBelongsTo,
  isInverse,
  isNested,
  isValueField,
  memberNamesOf,
  privateNamesOf,
  takesOnDelete,
} from '../content-type.model.js';
import type { ContentType, Definition, Field, Rename } from '../content-type.model.js';
import { translatedLocales } from '../locales/locale-settings.js';
import { translatedName } from '../locales/localized-types.js';
import { Problems } from '../values/problems.js';

/** A request's `If-Match` and `If-None-Match`. */
export interface Preconditions {
  versions: ExpectedVersions;
  mustBeNew: boolean;
}

/** A type or a component as it was sent. What it leaves out is taken from the one that it changes. */
export interface Proposal extends Partial<Definition> {
  name: string;
  fields: Field[];
  /** Each field's `renamed_from`, by the field's name. */
  renamedFrom: Map<string, string>;
  expected?: Preconditions;
  /** What goes before the paths in its refusals, where several are sent at once. */
  prefix?: string;
}

/** A saved type or component, as far as a change of its fields needs it. */
export type Former = Pick<ContentType, 'name' | 'fields' | 'version' | 'formerPrivateNames'>;

export interface FieldsChange {
  fields: Field[];
  /** Absent if no field is renamed. */
  renaming?: Renaming;
  formerPrivateNames: string[];
}

/** Fills in what was left out: a client that doesn't know of a setting must not switch it off. */
export function resolveSettings(
  proposal: Proposal,
  before: Definition | undefined,
): Omit<Definition, 'fields'> {
  const { preview_url = before?.preview_url ?? null } = proposal;
  return {
    name: proposal.name,
    display_name: proposal.display_name ?? before?.display_name ?? proposal.name,
    with_draft_publish: proposal.with_draft_publish ?? before?.with_draft_publish ?? false,
    with_soft_delete: proposal.with_soft_delete ?? before?.with_soft_delete ?? false,
    public_read: proposal.public_read ?? before?.public_read ?? false,
    single: proposal.single ?? before?.single ?? false,
    preview_url,
  };
}

/** The same for the fields. It also finds out which of them are renamed. */
export function resolveFields(proposal: Proposal, before: Former | undefined): FieldsChange {
  const renames = before ? findRenames(proposal, before) : [];
  const sourceOf = ({ name }: Field): Field | undefined =>
    renames.find(({ to }) => to.name === name)?.from ??
    before?.fields.find((old) => old.name === name && !renames.some(({ from }) => from === old));
  const fields = proposal.fields.map((field) => inherit(field, sourceOf(field), before));
  assignIds(fields, sourceOf);
  if (!before) return { fields, formerPrivateNames: [] };

  const renaming = new Renaming(renames, before);
  const taken = new Set(fields.flatMap(memberNamesOf));
  // Once its field is gone, nothing hides the private members inside a value.
  const guarded = before.fields.filter(holdsPrivateMembers).map(({ name }) => name);
  const oncePrivate = [
    ...[...privateNamesOf(before)].flatMap((name) => [name, renaming.moves.get(name) ?? name]),
    ...guarded.map((name) => renaming.moves.get(name) ?? name),
  ];
  return {
    fields,
    renaming: renames.length > 0 ? renaming : undefined,
    formerPrivateNames: [...new Set(oncePrivate)].filter((name) => !taken.has(name)),
  };
}

const holdsPrivateMembers = (field: Field): boolean =>
  componentsIn([field]).some((component) => privateNamesOf(component).size > 0);

/** Whether `field` still hides the private members of the values that `source` held. */
const keepsHiding = (field: Field, source: Field): boolean =>
  !holdsPrivateMembers(source) ||
  (isNested(field) && isNested(source) && field.component === source.component);

/** @param source The field whose values this one gets. */
function inherit(field: Field, source: Field | undefined, before: Former | undefined): Field {
  const kept = { ...field };
  const formerNames = memberNamesOf({ ...field, name: source?.name ?? field.name });
  const wasPrivate = before && formerNames.some((name) => privateNamesOf(before).has(name));
  if (wasPrivate || (source && !keepsHiding(field, source))) kept.private ??= true;
  if (takesOnDelete(kept)) {
    kept.on_delete ??= (source && takesOnDelete(source) && source.on_delete) || 'restrict';
  }
  if (kept.localized ?? (source?.localized && !isInverse(kept))) kept.localized = true;
  else delete kept.localized;
  if (isValueField(kept)) {
    const staysRichText = kept.field_type === 'rich_text' && source?.field_type === 'rich_text';
    if (staysRichText && !('format' in kept)) kept.format = source.format;
    if (!kept.format) delete kept.format;
  }
  return kept;
}

/** Gives an `id` to each field that its name doesn't identify, or that has ever been renamed. */
function assignIds(fields: Field[], sourceOf: (field: Field) => Field | undefined): void {
  const used = new Set<string>();
  // A field that goes on has the first claim to its id.
  for (const field of [...fields.filter(sourceOf), ...fields.filter((each) => !sourceOf(each))]) {
    const source = sourceOf(field);
    const isRenamed = source && source.name !== field.name;
    const given = field.id === field.name ? undefined : field.id;
    let id = isRenamed ? identityOf(source) : (given ?? source?.id);
    for (let n = 2; used.has(id ?? field.name); n++) id = `${field.name.slice(0, 58)}_${n}`;
    used.add(id ?? field.name);
    if (id) field.id = id;
    else delete field.id;
  }
}

function findRenames(proposal: Proposal, before: Former): Rename[] {
  const renames = findStatedRenames(proposal, before);
  for (const to of proposal.fields) {
    const from = before.fields.find((field) => identityOf(field) === to.id);
    const isTaken = renames.some((rename) => rename.from === from || rename.to === to);
    if (from && from.name !== to.name && !isTaken) renames.push({ from, to });
  }
  return renames;
}

/** Leaves out renames that have happened, so that a definition can be sent again. */
function findStatedRenames({ fields, renamedFrom, prefix }: Proposal, before: Former): Rename[] {
  const problems = new Problems(prefix);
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
    before: Former & Pick<ContentType, 'locales'>,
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
    // Translations go with their names, also those that a removed field has left.
    for (const [from, to] of [...this.moves]) {
      for (const locale of before.locales ? translatedLocales(before.locales) : []) {
        this.moves.set(translatedName(from, locale), translatedName(to, locale));
      }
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
}
