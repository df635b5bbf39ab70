import type { ReactNode } from 'react';
import type { Component, FieldDefinition } from '../../api/types.js';
import { valueOf } from '../../features/entries/model.js';
import { PartContext } from '../../forms/field.js';
import { TextAreaField } from '../../forms/inputs.js';
import { humanize } from '../../lib/format.js';
import { labelOf, type InputProps } from '../field-type.js';
import { presentationOf, toText, toValue, ValueInput } from '../index.js';
import { CHANGED_KIND, fromTree, isJson, parseAt, toTree, type Tree } from './tree.js';

type MemberTrees = Partial<Record<string, Tree>>;

/** Holds, as JSON, the stored values of removed fields. They go back to the server as they came. */
const KEPT = '#kept';
const STRANDED = 'This is no longer a field. Copy it to where it belongs, then clear it.';

/** It has no prototype, since a field may be called `constructor`. */
export const membersOf = (text: string): MemberTrees =>
  Object.assign(Object.create(null), isJson(text, /^\{/) && JSON.parse(text)) as MemberTrees;

export const shapeOf = (
  field?: FieldDefinition,
  members?: { _type?: unknown },
): Component | undefined =>
  field?.shapes?.find(({ name }) => name === (field.component ?? members?._type));

/** Empty members are left out, so that a field which a component gains changes no text. */
export const withMember = (text: string, member: FieldDefinition, typed: string): string =>
  JSON.stringify({ ...membersOf(text), [member.name]: toTree(member, typed) || undefined });

export function formatMembers(value: unknown, field?: FieldDefinition): string {
  const { _type, ...stored } = value as Record<string, unknown>;
  const fields = shapeOf(field, { _type })?.fields ?? [];
  const members = fields.map((member) => [
    member.name,
    toTree(member, toText(member, valueOf(stored, member.name))) || undefined,
  ]);
  const kept = Object.entries(stored).filter(
    ([name]) => !fields.some((each) => each.name === name),
  );
  return JSON.stringify({
    _type,
    ...Object.fromEntries(members),
    [KEPT]: kept.length > 0 ? JSON.stringify(Object.fromEntries(kept)) : undefined,
  });
}

/** A component with its defaults. */
export const newMembers = (field: FieldDefinition, shape: Component): string =>
  formatMembers(
    {
      ...Object.fromEntries(shape.fields.map((member) => [member.name, member.default])),
      _type: field.component ? undefined : shape.name,
    },
    field,
  );

/** The members that were typed under a name which the component has lost since. */
const strandedIn = (members: MemberTrees, fields: readonly FieldDefinition[]): string[] =>
  Object.keys(members).filter(
    (name) => name !== '_type' && name !== KEPT && !fields.some((each) => each.name === name),
  );

export function parseMembers(text: string, field?: FieldDefinition): unknown {
  if (!isJson(text, /^\{/)) throw new Error(CHANGED_KIND);
  const members = membersOf(text);
  const fields = shapeOf(field, members)?.fields ?? [];
  const [stranded] = strandedIn(members, fields);
  if (stranded) throw new Error(`${humanize(stranded)} › ${STRANDED}`);
  const values = fields.map((member) => [
    member.name,
    parseAt(labelOf(member), () => toValue(member, fromTree(members[member.name]))),
  ]);
  return {
    _type: members._type,
    ...(JSON.parse(fromTree(members[KEPT] ?? '{}')) as object),
    ...Object.fromEntries(values),
  } as unknown;
}

interface MembersProps extends Pick<InputProps, 'name' | 'readOnly' | 'owner'> {
  readonly field: FieldDefinition;
  readonly text: string;
  readonly onChange: (text: string) => void;
}

/** An input for each field of one component. */
export function Members({ name, field, text, onChange, readOnly, owner }: MembersProps): ReactNode {
  const members = membersOf(text);
  const fields = shapeOf(field, members)?.fields ?? [];
  const part = (member: FieldDefinition, input: (name: string) => ReactNode): ReactNode => (
    <PartContext
      key={member.name}
      value={{
        name: `${name}/${member.name}`,
        value: fromTree(members[member.name]),
        onChange: (typed) => onChange(withMember(text, member, typed)),
      }}
    >
      {input(`${name}/${member.name}`)}
    </PartContext>
  );
  return [
    ...strandedIn(members, fields).map((lost) =>
      part({ name: lost, field_type: 'text' }, (path) => (
        <TextAreaField name={path} label={humanize(lost)} hint={STRANDED} rows={3} />
      )),
    ),
    ...fields.map((member) =>
      part(member, (path) => (
        <ValueInput name={path} {...presentationOf(member)} readOnly={readOnly} owner={owner} />
      )),
    ),
  ];
}
