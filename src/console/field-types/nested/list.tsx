import type { ReactNode } from 'react';
import type { FieldDefinition } from '../../api/types.js';
import { typeLabel } from '../../features/entries/model.js';
import { Field, PartContext } from '../../forms/field.js';
import { mergeLists } from '../../lib/diff.js';
import { humanize } from '../../lib/format.js';
import { inputProblem, IS, IS_NOT, labelOf, plainProps, PRESENCE } from '../field-type.js';
import type { FieldType, InputProps } from '../field-type.js';
import { asSaved, paragraphsOf, previewOf, toText, toValue, typeOf, ValueInput } from '../index.js';
import { ItemList } from './item-list.js';
import { Members, membersOf, newMembers, shapeOf } from './members.js';
import { CHANGED_KIND, fromTree, isJson, parseAt, toTree, type Tree } from './tree.js';

/** The field that one item of a list, or one block, would be by itself. */
const itemOf = (field: FieldDefinition): FieldDefinition => ({
  ...field,
  field_type: field.field_type === 'blocks' ? 'component' : field.field_type,
  multiple: false,
});

const isList = (text: string): boolean => isJson(text, /^\[/);

const itemsIn = (text: string): string[] =>
  isList(text) ? (JSON.parse(text) as Tree[]).map((tree) => fromTree(tree)) : [];

const toList = (item: FieldDefinition, items: readonly string[]): string =>
  items.length === 0 ? '' : JSON.stringify(items.map((text) => toTree(item, text)));

function kindOf(item: FieldDefinition, text: string): string {
  if (!typeOf(item).nested) return labelOf(item);
  const members = membersOf(text);
  const shape = shapeOf(item, members);
  return shape ? humanize(typeLabel(shape)) : `${fromTree(members._type)} (no longer offered)`;
}

/** What a field with `multiple` is, whatever its type. */
export const list: FieldType = {
  label: 'List',
  Input: ListInput,
  nested: true,
  format: (value, field) => {
    if (!field) return '';
    const item = itemOf(field);
    return toList(
      item,
      [value].flat().map((each) => toText(item, each)),
    );
  },
  parse: (text, field) => {
    if (!field || !isList(text)) throw new Error(CHANGED_KIND);
    const item = itemOf(field);
    return itemsIn(text).map((typed, at) =>
      parseAt(`${kindOf(item, typed)} ${at + 1}`, () => {
        if (typed === '') throw new Error('Fill this in, or remove it.');
        return toValue(item, typed);
      }),
    );
  },
  canShow: isList,
  paragraphs: (text, field) => {
    const item = itemOf(field);
    return itemsIn(text).flatMap((typed) =>
      paragraphsOf(item, typed).map((paragraph) => ({
        ...paragraph,
        labels: [...(typeOf(item).nested ? [kindOf(item, typed)] : []), ...paragraph.labels],
      })),
    );
  },
  merge: (field, texts, { merge, choose }) => {
    const item = itemOf(field);
    const read = (text: string): string[] => itemsIn(text).map((typed) => asSaved(item, typed));
    const merged: string[] = [];
    const lists = { base: read(texts.base), mine: read(texts.mine), theirs: read(texts.theirs) };
    for (const [key, stretch] of mergeLists(lists).entries()) {
      if ('items' in stretch) {
        merged.push(...stretch.items);
        continue;
      }
      const { base, mine, theirs } = stretch;
      const label = (text = ''): string => `${kindOf(item, text)} ${merged.length + 1}`;
      // An item that one side has moved can't be paired with the others by its place.
      const isInPlace = [mine, theirs].every(
        (side) =>
          side.length === base.length &&
          side.every((text, at) => text === base[at] || !base.includes(text)),
      );
      if (isInPlace) {
        for (const [at, was] of base.entries()) {
          const own = { base: was, mine: mine[at] ?? '', theirs: theirs[at] ?? '' };
          merged.push(merge(`${key}.${at}`, label(was), item, own));
        }
        continue;
      }
      const own = {
        base: toList(item, base),
        mine: toList(item, mine),
        theirs: toList(item, theirs),
      };
      const both = base.length === 0 ? toList(item, [...theirs, ...mine]) : undefined;
      merged.push(...itemsIn(choose(String(key), label(mine[0] ?? theirs[0]), own, both)));
    }
    return toList(item, merged);
  },
  column: () => undefined,
  conditions: (field) =>
    typeOf(itemOf(field)).column(field)
      ? [{ ...IS, label: 'include' }, { ...IS_NOT, label: 'do not include' }, ...PRESENCE]
      : PRESENCE,
  flags: () => [],
  rules: [],
};

/** The first words of a component, by which a collapsed one is known. */
function summaryOf(item: FieldDefinition, text: string): string {
  const first = paragraphsOf(item, text).find(({ field }) => !typeOf(field).Value);
  return first ? previewOf(first.field, first.text).slice(0, 200) : '';
}

function ListInput(props: InputProps): ReactNode {
  const { field, name, label, readOnly, owner } = props;
  if (!field) return null;
  const item = itemOf(field);
  const { nested } = typeOf(item);
  const additions = nested
    ? (item.shapes ?? [])
        .map((shape) => newMembers(item, shape))
        .map((text) => ({ text, label: kindOf(item, text) }))
    : [{ text: '', label: `to ${label}` }];
  return (
    <Field {...plainProps(props)} group>
      {({ value, onChange, ref }) => (
        <ItemList
          ref={ref}
          name={name}
          items={itemsIn(value)}
          onChange={(items) => onChange(toList(item, items))}
          additions={additions}
          readOnly={readOnly}
          kindOf={(text) => kindOf(item, text)}
          summaryOf={nested ? (text) => summaryOf(item, text) : undefined}
          problemOf={inputProblem(typeOf(item), item)}
        >
          {(part, title) => (
            <PartContext value={part}>
              {nested ? (
                <Members
                  {...{ readOnly, owner }}
                  name={part.name}
                  field={item}
                  text={part.value}
                  onChange={part.onChange}
                />
              ) : (
                <ValueInput {...{ readOnly, owner }} name={part.name} label={title} field={item} />
              )}
            </PartContext>
          )}
        </ItemList>
      )}
    </Field>
  );
}
