import { Link2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useContentTypes } from '../api/queries.js';
import type { ContentType, FieldDefinition } from '../api/types.js';
import { entryTitle } from '../features/entries/model.js';
import { EntryPicker } from '../features/entries/relations/entry-picker.js';
import { LinkingEntries } from '../features/entries/relations/linking-entries.js';
import { LinkedEntry, type KnownEntry } from '../features/entries/relations/linked-entry.js';
import { Field } from '../forms/field.js';
import { SelectField, type Option } from '../forms/inputs.js';
import { Button } from '../ui/button.js';
import { IS, IS_NOT, plainProps, PRESENCE, SCALAR } from './field-type.js';
import type { FieldType, InputProps, SettingsProps } from './field-type.js';

const LINKS_TO = { belongs_to: 'One entry', many_to_many: 'Many entries' };
const LINKED_FROM = { has_many: 'Entries that link here', has_one: 'The entry that links here' };
const KINDS = { ...LINKS_TO, ...LINKED_FROM };
const ON_DELETE = { restrict: 'Refuse the delete', cascade: 'Delete the entries that link to it' };

const isMany = (field?: FieldDefinition): boolean => field?.relation_type === 'many_to_many';
const isOne = (field: FieldDefinition): boolean => field.relation_type === 'belongs_to';
const isReverse = (field?: FieldDefinition): boolean => (field?.relation_type ?? '') in LINKED_FROM;
const takesOnDelete = (field: FieldDefinition, inComponent: boolean): boolean =>
  isOne(field) && !!field.required && !inComponent;

/** A form holds the ids, joined by commas. */
const splitIds = (text: string): string[] => text.split(',').filter(Boolean);

/** The entries that `?populate=` put in the field. A revision's links are ids alone. */
const entriesIn = (value: unknown): KnownEntry[] =>
  ([value ?? []].flat() as (string | { id: string })[]).map((each) =>
    typeof each === 'string' ? { id: each, data: {} } : { id: each.id, data: each },
  );

const useTarget = (field?: FieldDefinition): ContentType | undefined =>
  useContentTypes().data?.find(({ name }) => name === field?.relation_to && !field.isClosed);

export const relation: FieldType = {
  label: 'Relation',
  Input: (props) =>
    isReverse(props.field) && !props.compact ? (
      <ReverseInput {...props} />
    ) : (
      <RelationInput {...props} />
    ),
  computed: isReverse,
  format: (value) =>
    entriesIn(value)
      .map(({ id }) => id)
      .join(','),
  parse: (text, field) => (isMany(field) ? splitIds(text) : text),
  empty: (field) => (isMany(field) ? [] : null),
  // The result has what either side added, and lacks what either removed.
  combine: (field, base, mine, theirs) => {
    if (!isMany(field)) return undefined;
    const [before, own] = [new Set(splitIds(base)), new Set(splitIds(mine))];
    const kept = splitIds(theirs).filter((id) => own.has(id) || !before.has(id));
    return [...new Set([...kept, ...[...own].filter((id) => !before.has(id))])].join(',');
  },
  Value: Links,
  column: (field) => (isOne(field) && !field.isClosed ? 'wide' : undefined),
  Cell: LinkCell,
  populated: true,
  otherKeys: (field) => (isOne(field) ? [`${field.name}_id`] : []),
  conditions: (field) =>
    !isOne(field)
      ? [{ ...IS, label: 'include' }, { ...IS_NOT, label: 'do not include' }, ...PRESENCE]
      : SCALAR.conditions(),
  flags: (field) => {
    if (isReverse(field)) return ['private'];
    return isMany(field)
      ? ['private', 'localized']
      : ['required', 'unique', 'private', 'localized'];
  },
  rules: [],
  takesNoDefault: true,
  settings: {
    Inputs: RelationSettings,
    initial: ({
      relation_to = '',
      relation_type = 'belongs_to',
      via = '',
      on_delete = 'restrict',
    }) => ({ relation_to, relation_type, via, on_delete }),
    pick: (entered, inComponent) => ({
      relation_to: entered.relation_to,
      relation_type: entered.relation_type,
      via: isReverse(entered) ? entered.via : undefined,
      on_delete: takesOnDelete(entered, inComponent) ? entered.on_delete : undefined,
    }),
    describe: ({ relation_type = 'belongs_to', relation_to, via, on_delete }) => [
      `${KINDS[relation_type]} of ${relation_to}${via ? `, by ${via}` : ''}`,
      ...(on_delete ? [`On delete: ${ON_DELETE[on_delete]}`] : []),
    ],
  },
};

function RelationInput({ field, saved, readOnly, compact, ...props }: InputProps): ReactNode {
  const target = useTarget(field);
  const many = isMany(field) && !compact;
  const [picking, setPicking] = useState(false);
  if (!target) return null;

  return (
    <Field {...props}>
      {({ id, ref, value, onChange, 'aria-describedby': notes }) => {
        const ids = splitIds(value);
        const toggle = (entryId: string): void => {
          const others = many ? ids.filter((other) => other !== entryId) : [];
          onChange((ids.includes(entryId) ? others : [...others, entryId]).join(','));
          if (!many) setPicking(false);
        };
        return (
          <div className="row">
            {ids.map((entryId) => (
              <LinkedEntry
                key={entryId}
                type={target}
                id={entryId}
                known={entriesIn(saved).find((entry) => entry.id === entryId)}
                onRemove={readOnly ? undefined : () => toggle(entryId)}
              />
            ))}
            {readOnly && ids.length === 0 && <span className="muted">None</span>}
            {!readOnly && (
              <Button
                id={id}
                ref={ref}
                icon={Link2}
                aria-label={`Choose ${props.label}`}
                aria-haspopup="dialog"
                aria-describedby={notes}
                onClick={() => setPicking(true)}
              >
                Choose
              </Button>
            )}
            {picking && (
              <EntryPicker
                type={target}
                title={`Choose ${props.label}`}
                chosen={ids}
                onToggle={toggle}
                onClose={() => setPicking(false)}
              />
            )}
          </div>
        );
      }}
    </Field>
  );
}

function ReverseInput(props: InputProps): ReactNode {
  const { field, entryPath } = props;
  const target = useTarget(field);
  if (!target || !entryPath) return null;
  return (
    <Field
      {...plainProps(props)}
      hint={props.hint ?? 'To change these, edit the entries themselves.'}
      group
    >
      {() => <LinkingEntries type={target} route={`${entryPath}/relations/${field?.name}`} />}
    </Field>
  );
}

function Links({ field, text }: { field: FieldDefinition; text: string }): ReactNode {
  const target = useTarget(field);
  return (
    <span className="links">
      {target && splitIds(text).map((id) => <LinkedEntry key={id} type={target} id={id} />)}
    </span>
  );
}

function LinkCell({ field, value }: { field: FieldDefinition; value: unknown }): ReactNode {
  const target = useTarget(field);
  return entriesIn(value)
    .map((entry) => (target ? entryTitle(target, entry) : entry.id))
    .join();
}

function RelationSettings({ path, entered, owner, inComponent }: SettingsProps): ReactNode {
  const saved = useContentTypes().data ?? [];
  const types = inComponent ? saved : [...saved.filter(({ name }) => name !== owner.name), owner];
  const linksBack = types
    .find(({ name }) => name === entered.relation_to)
    ?.fields.filter(
      (field) =>
        field.field_type === 'relation' && field.relation_to === owner.name && !isReverse(field),
    );
  const choices = (named: readonly { name: string }[] = []): Option[] => [
    ['', 'Choose…'],
    ...named.filter(({ name }) => name).map(({ name }): Option => [name, name]),
  ];
  return (
    <>
      <SelectField
        name={`${path}.relation_to`}
        label="Related type"
        required
        options={choices(types)}
      />
      <SelectField
        name={`${path}.relation_type`}
        label="Links to"
        options={Object.entries(inComponent ? LINKS_TO : KINDS)}
      />
      {isReverse(entered) && (
        <SelectField
          name={`${path}.via`}
          label="By their field"
          required
          options={choices(linksBack)}
        />
      )}
      {takesOnDelete(entered, inComponent) && (
        <div className="builder-on-delete">
          <SelectField
            name={`${path}.on_delete`}
            label="When the linked entry is deleted"
            options={Object.entries(ON_DELETE)}
          />
        </div>
      )}
    </>
  );
}
