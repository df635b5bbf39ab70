import { Plus, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useComponents } from '../api/queries.js';
import { typeLabel } from '../features/entries/model.js';
import { Field } from '../forms/field.js';
import { SelectField, type Option } from '../forms/inputs.js';
import { Button } from '../ui/button.js';
import { labelOf, plainProps, PRESENCE } from './field-type.js';
import type { FieldType, InputProps, SettingsProps } from './field-type.js';
import { paragraphsOf } from './index.js';
import { formatMembers, Members, membersOf, newMembers, parseMembers } from './nested/members.js';
import { shapeOf, withMember } from './nested/members.js';
import { fromTree, isJson } from './nested/tree.js';

export const component: FieldType = {
  label: 'Component',
  Input: ComponentInput,
  nested: true,
  format: (value, field) => formatMembers(value, field),
  parse: (text, field) => parseMembers(text, field),
  canShow: (text) => isJson(text, /^\{/),
  paragraphs: (text, field) => {
    const members = membersOf(text);
    const shape = shapeOf(field, members);
    const own = (shape?.fields ?? []).flatMap((member) =>
      paragraphsOf(member, fromTree(members[member.name])).map((paragraph) => ({
        ...paragraph,
        labels: [labelOf(member), ...paragraph.labels],
      })),
    );
    return own.length > 0
      ? own
      : [{ field: { name: '', field_type: 'text' }, text: '', labels: [] }];
  },
  merge: (field, texts, { merge, choose }) => {
    const [base, mine, theirs] = [
      membersOf(texts.base),
      membersOf(texts.mine),
      membersOf(texts.theirs),
    ];
    const shape = shapeOf(field, mine);
    const isAlike =
      texts.mine && texts.theirs && [base, theirs].every((each) => each._type === mine._type);
    if (!shape || !isAlike) return choose('', '', texts);
    return shape.fields.reduce((text, member) => {
      const { name } = member;
      const own = {
        base: fromTree(base[name]),
        mine: fromTree(mine[name]),
        theirs: fromTree(theirs[name]),
      };
      return withMember(text, member, merge(name, labelOf(member), member, own));
    }, texts.theirs);
  },
  column: () => undefined,
  conditions: () => PRESENCE,
  flags: () => ['required', 'private', 'multiple', 'localized'],
  rules: [],
  takesNoDefault: true,
  settings: {
    Inputs: ComponentSettings,
    initial: (field) => ({ component: field.component ?? '' }),
    pick: (entered) => ({ component: entered.component }),
    describe: (field) => [field.component ?? ''],
  },
};

function ComponentInput(props: InputProps): ReactNode {
  const { field, label, readOnly } = props;
  const [shape] = field?.shapes ?? [];
  // Adding it again brings back what was removed, so that a slip loses nothing.
  const [removed, setRemoved] = useState('');
  if (!field || !shape) return null;
  return (
    <Field {...plainProps(props)} group>
      {({ value, onChange, ref }) => (
        <div className={value ? 'item item-body stack' : undefined}>
          {value && <Members {...props} field={field} text={value} onChange={onChange} />}
          {readOnly ? (
            !value && <span className="muted">None</span>
          ) : (
            <div>
              <Button
                ref={ref}
                variant={value ? 'ghost' : 'secondary'}
                icon={value ? Trash2 : Plus}
                onClick={() => {
                  setRemoved(value);
                  onChange(value ? '' : removed || newMembers(field, shape));
                }}
              >
                {value ? 'Remove' : 'Add'} {label}
              </Button>
            </div>
          )}
        </div>
      )}
    </Field>
  );
}

function ComponentSettings({ path, owner, inComponent }: SettingsProps): ReactNode {
  const options = (useComponents().data ?? [])
    .filter(({ name }) => !inComponent || name !== owner.name)
    .map((each): Option => [each.name, typeLabel(each)]);
  return (
    <SelectField
      name={`${path}.component`}
      label="Component"
      required
      hint={options.length === 0 && 'Create one under Components first.'}
      options={[['', 'Choose…'], ...options]}
    />
  );
}
