import { winnerOf, type Choices, type Edit, type Versions } from '../../forms/versioned/edit.js';
import { isSameJson } from '../../lib/json.js';
import { describeField, SETTING_LABELS } from './labels.js';
import { isSameField, toField, type FieldValues, type TypeValues } from './type-values.js';

type Setting = keyof typeof SETTING_LABELS;

/** Both versions in words. One is absent where that side has no such field. */
export interface TypeConflict {
  readonly key: string;
  readonly label: string;
  readonly mine?: string;
  readonly theirs?: string;
}

const describeSetting = (value: string | boolean): string =>
  typeof value === 'string' ? value : value ? 'On' : 'Off';

/** The server gives a type with no display name its API name. */
const withDisplayName = (type: TypeValues): TypeValues => ({
  ...type,
  display_name: type.display_name.trim() || type.name,
});

/** Merges setting by setting and field by field. Of two new types, every difference is a conflict. */
export function mergeTypes(
  edit: Edit<TypeValues>,
  theirs: TypeValues,
  choices: Choices,
): { values: TypeValues; conflicts: TypeConflict[] } {
  const [base, values] = [edit.base, withDisplayName(edit.values)];
  const shareBase = base.name === theirs.name;
  const conflicts: TypeConflict[] = [];
  function pick<Part>(
    conflict: TypeConflict,
    versions: Versions<Part>,
    isSame: (a: Part, b: Part) => boolean,
  ): Part {
    const agreed = isSame(versions.mine, versions.theirs) ? 'theirs' : undefined;
    const side = (shareBase ? winnerOf(versions, isSame) : agreed) ?? choices.get(conflict.key);
    if (!side) conflicts.push(conflict);
    return side === 'theirs' ? versions.theirs : versions.mine;
  }

  const settings = (Object.keys(SETTING_LABELS) as Setting[]).map((key) => {
    const versions = { base: base[key], mine: values[key], theirs: theirs[key] };
    const shown = { mine: describeSetting(values[key]), theirs: describeSetting(theirs[key]) };
    return [
      key,
      pick({ key, label: SETTING_LABELS[key], ...shown }, versions, isSameJson),
    ] as const;
  });

  const before = byName(shareBase ? base.fields : []);
  const saved = byName(theirs.fields);
  // A new field may take the name that another has given up.
  const keyOf = ({ origin, name }: FieldValues): string =>
    before.has(origin) ? origin : before.has(name) ? `+${name}` : name;
  const mine = new Map<string, FieldValues>();
  for (const field of values.fields) {
    // Two of one name are both sent, for the server to refuse.
    mine.set(mine.has(keyOf(field)) ? `${mine.size}` : keyOf(field), field);
  }

  const fields = orderOf([...before.keys()], [...mine.keys()], [...saved.keys()]).flatMap((key) => {
    const versions = { base: before.get(key), mine: mine.get(key), theirs: saved.get(key) };
    const conflict = {
      key: `fields.${key}`,
      label: `Field ${(versions.theirs ?? versions.mine)?.name}`,
      mine: versions.mine && describeField(versions.mine),
      theirs: versions.theirs && describeField(versions.theirs),
    };
    const field = pick(conflict, versions, isSameField);
    return field ? [{ ...field, origin: saved.has(key) ? key : '' }] : [];
  });
  return { values: { ...values, ...Object.fromEntries(settings), fields }, conflicts };
}

const byName = (fields: readonly FieldValues[]): Map<string, FieldValues> =>
  new Map(fields.map((field) => [field.name, field]));

/** My order if I moved a field, or else theirs. The other's keys follow their predecessors. */
function orderOf(base: string[], mine: string[], theirs: string[]): string[] {
  const moved = !isSameJson(
    mine.filter((key) => base.includes(key)),
    base.filter((key) => mine.includes(key)),
  );
  const [order, other] = moved ? [[...mine], theirs] : [[...theirs], mine];
  other.forEach((key, at) => {
    if (!order.includes(key)) order.splice(order.indexOf(other[at - 1] ?? '') + 1, 0, key);
  });
  return order;
}

/** If `theirs` is what this form `sent`, it becomes the base, and its renames have happened. */
export function rebaseType(
  edit: Edit<TypeValues>,
  sent: Partial<TypeValues>,
  theirs: TypeValues,
): Edit<TypeValues> {
  const whole = { ...edit.base, ...sent };
  const spell = (type: TypeValues): unknown => [
    type.name,
    withDisplayName(type).display_name,
    [type.with_draft_publish, type.with_soft_delete, type.public_read, type.single],
    type.preview_url.trim(),
    type.fields.map(toField),
  ];
  if (!isSameJson(spell(whole), spell(theirs))) return edit;
  const fields = edit.values.fields.map((field) => {
    const asSent = whole.fields.find(({ origin, name }) =>
      field.origin ? origin === field.origin : !origin && name === field.name,
    );
    return { ...field, origin: asSent?.name ?? '' };
  });
  return { base: theirs, values: { ...edit.values, fields } };
}
