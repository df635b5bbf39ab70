import { ArrowDown, ArrowUp, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { FIELD_TYPES, type FieldType } from '../../../shared/field-types.js';
import { Choice, SelectField, TextField, type Option } from '../../forms/inputs.js';
import { ValueField } from '../../forms/value-field.js';
import { humanize } from '../../lib/format.js';
import { IconButton } from '../../ui/button.js';
import { RuleEditor } from './rule-editor.js';
import { flagsFor, type TypeValues } from './type-values.js';

const TYPE_LABELS: Partial<Record<FieldType, string>> = {
  url: 'URL',
  json: 'JSON',
  uid: 'UID',
  datetime: 'Date and time',
  boolean: 'Yes or no',
};
const TYPE_OPTIONS = FIELD_TYPES.map((type): Option => [type, TYPE_LABELS[type] ?? humanize(type)]);
const RELATION_OPTIONS: Option[] = [
  ['belongs_to', 'One entry'],
  ['many_to_many', 'Many entries'],
];

export const checkName = (name: string): string | undefined =>
  /^[A-Za-z_]\w{0,62}$/.test(name)
    ? undefined
    : 'Use up to 63 letters, digits and underscores, not starting with a digit.';

interface FieldEditorProps {
  readonly index: number;
  readonly count: number;
  readonly typeNames: readonly string[];
  readonly onMove: (to: number) => void;
  readonly onRemove: () => void;
}

export function FieldEditor({
  index,
  count,
  typeNames,
  onMove,
  onRemove,
}: FieldEditorProps): ReactNode {
  const path = `fields.${index}` as const;
  const [ownName, field_type, relation_type] = useWatch<
    TypeValues,
    ['name', `${typeof path}.field_type`, `${typeof path}.relation_type`]
  >({
    name: ['name', `${path}.field_type`, `${path}.relation_type`],
  });
  const targets = [...new Set([...typeNames, ownName])]
    .filter(Boolean)
    .map((name): Option => [name, name]);
  return (
    <div className="builder-field stack" role="group" aria-label={`Field ${index + 1}`}>
      <div className="form-row">
        <TextField name={`${path}.name`} label="Name" mono required check={checkName} />
        <SelectField name={`${path}.field_type`} label="Type" options={TYPE_OPTIONS} />
        {field_type === 'relation' ? (
          <>
            <SelectField
              name={`${path}.relation_to`}
              label="Related type"
              required
              options={[['', 'Choose…'], ...targets]}
            />
            <SelectField
              name={`${path}.relation_type`}
              label="Links to"
              options={RELATION_OPTIONS}
            />
          </>
        ) : (
          <ValueField name={`${path}.default`} label="Default" type={field_type} rows={1} />
        )}
      </div>
      <RuleEditor path={path} type={field_type}>
        {(addRule) => (
          <div className="builder-options">
            {flagsFor({ field_type, relation_type }).map((flag) => (
              <Choice key={flag} name={`${path}.${flag}`} label={humanize(flag)} />
            ))}
            {addRule}
            <div className="builder-tools">
              <IconButton
                label="Move up"
                icon={ArrowUp}
                disabled={index === 0}
                onClick={() => onMove(index - 1)}
              />
              <IconButton
                label="Move down"
                icon={ArrowDown}
                disabled={index === count - 1}
                onClick={() => onMove(index + 1)}
              />
              <IconButton label="Remove field" icon={Trash2} onClick={onRemove} />
            </div>
          </div>
        )}
      </RuleEditor>
    </div>
  );
}
