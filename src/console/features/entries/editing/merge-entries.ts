import type { ContentType, FieldDefinition } from '../../../api/types.js';
import { winnerOf, type Choices, type Edit } from '../../../forms/versioned/edit.js';
import { asSaved } from '../../../lib/field-values.js';
import { inputName, splitIds, type EntryValues } from '../model.js';

export interface EntryConflict {
  readonly field: FieldDefinition;
  readonly mine: string;
  readonly theirs: string;
  /** For a list of links: with what either added, and without what either removed. */
  readonly both: string | undefined;
}

export const isSameValue = ({ field_type }: FieldDefinition, a = '', b = ''): boolean =>
  a === b || asSaved(field_type, a) === asSaved(field_type, b);

/** The fields in which two forms differ. */
export const differences = (type: ContentType, a: EntryValues, b: EntryValues): FieldDefinition[] =>
  type.fields.filter(
    (field) => !isSameValue(field, a[inputName(field.name)], b[inputName(field.name)]),
  );

export function mergeEntries(
  type: ContentType,
  edit: Edit<EntryValues>,
  saved: EntryValues,
  choices: Choices,
): { values: EntryValues; conflicts: EntryConflict[] } {
  const values = { ...saved };
  const conflicts: EntryConflict[] = [];
  for (const field of type.fields) {
    const key = inputName(field.name);
    const [base = '', mine = '', theirs = ''] = [edit.base[key], edit.values[key], saved[key]];
    const both = field.relation_type === 'many_to_many' ? combine(base, mine, theirs) : undefined;
    const side =
      winnerOf({ base, mine, theirs }, (a, b) => isSameValue(field, a, b)) ??
      choices.get(field.name);
    if (!side) conflicts.push({ field, mine, theirs, both });
    values[key] = { mine, theirs, both }[side ?? 'mine'] ?? mine;
  }
  return { values, conflicts };
}

function combine(base: string, mine: string, theirs: string): string {
  const [before, own] = [new Set(splitIds(base)), new Set(splitIds(mine))];
  const kept = splitIds(theirs).filter((id) => own.has(id) || !before.has(id));
  return [...new Set([...kept, ...[...own].filter((id) => !before.has(id))])].join(',');
}

/** A field that reads as this form `sent` it is the form's own doing, and no conflict. */
export function creditEntry(
  type: ContentType,
  edit: Edit<EntryValues>,
  sent: Partial<EntryValues>,
  saved: EntryValues,
): Edit<EntryValues> {
  const base = { ...edit.base };
  for (const field of type.fields) {
    const key = inputName(field.name);
    if (key in sent && isSameValue(field, sent[key], saved[key])) base[key] = saved[key] ?? '';
  }
  return { ...edit, base };
}
