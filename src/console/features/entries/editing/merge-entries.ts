import type { ContentType, FieldDefinition } from '../../../api/types.js';
import { labelOf } from '../../../field-types/field-type.js';
import { asSaved, canShow, typeOf } from '../../../field-types/index.js';
import { winnerOf, type Choices, type Edit, type Versions } from '../../../forms/versioned/edit.js';
import { inputName, type EntryValues } from '../values.js';

/** A field, or a paragraph, block or member inside one. */
interface Place {
  readonly key: string;
  readonly label: string;
}

export interface EntryConflict extends Place {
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
  const conflicts: EntryConflict[] = [];
  const choose = (conflict: EntryConflict): string => {
    const side = choices.get(conflict.key);
    if (!side) conflicts.push(conflict);
    return conflict[side ?? 'mine'] ?? conflict.mine;
  };

  function merge(place: Place, field: FieldDefinition, texts: Versions<string>): string {
    const { base, mine, theirs } = texts;
    const side = winnerOf(texts, (a, b) => isSameValue(field, a, b));
    if (side) return texts[side];
    const { merge: mergeParts, combine } = typeOf(field);
    if (!mergeParts || !canShow(field, mine)) {
      return choose({ ...place, field, mine, theirs, both: combine?.(field, base, mine, theirs) });
    }
    const within = (key: string, label: string): Place => ({
      key: `${place.key}/${key}`,
      label: label ? `${place.label} › ${label}` : place.label,
    });
    return mergeParts(field, texts, {
      merge: (key, label, part, own) => merge(within(key, label), part, own),
      choose: (key, label, own, both) => choose({ ...within(key, label), field, ...own, both }),
    });
  }

  const values = { ...saved };
  for (const field of type.fields) {
    const key = inputName(field.name);
    const [base = '', mine = '', theirs = ''] = [edit.base[key], edit.values[key], saved[key]];
    values[key] = merge({ key, label: labelOf(field) }, field, { base, mine, theirs });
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
