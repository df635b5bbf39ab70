import type { ContentType, FieldDefinition } from '../../../api/types.js';
import { asSaved, typeOf } from '../../../field-types/index.js';
import { winnerOf, type Choices, type Edit } from '../../../forms/versioned/edit.js';
import { inputName, type EntryValues } from '../values.js';

export interface EntryConflict {
  readonly field: FieldDefinition;
  readonly mine: string;
  readonly theirs: string;
  /** Both edits merged, for a type that can do that. */
  readonly both: string | undefined;
}

export const isSameValue = (field: FieldDefinition, a = '', b = ''): boolean =>
  a === b || asSaved(field, a) === asSaved(field, b);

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
    const both = typeOf(field).combine?.(field, base, mine, theirs);
    const side =
      winnerOf({ base, mine, theirs }, (a, b) => isSameValue(field, a, b)) ??
      choices.get(field.name);
    if (!side) conflicts.push({ field, mine, theirs, both });
    values[key] = { mine, theirs, both }[side ?? 'mine'] ?? mine;
  }
  return { values, conflicts };
}

/** A field that reads as this form `sent` it is the form's own doing, and no conflict. */
export function rebaseEntry(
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
