import { ArrowDown, ArrowUp, Trash2 } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { canShow, FIELD_TYPES, ValueInput } from '../../field-types/index.js';
import { Choice, SelectField, TextField, type Option } from '../../forms/inputs.js';
import { humanize } from '../../lib/format.js';
import { IconButton } from '../../ui/button.js';
import { FLAG_LABELS } from './labels.js';
import { RuleEditor } from './rule-editor.js';
import { asEntered, flagsFor, forDefault, type TypeValues } from './type-values.js';

const TYPE_OPTIONS = Object.entries(FIELD_TYPES).map(([name, { label }]): Option => [name, label]);

export const checkName = (name: string): string | undefined =>
  /^[A-Za-z_]\w{0,62}$/.test(name)
    ? undefined
    : 'Use up to 63 letters, digits and underscores, not starting with a digit.';

interface FieldEditorProps {
  readonly index: number;
  readonly count: number;
  readonly onMove: (to: number) => void;
  readonly onRemove: () => void;
}

export function FieldEditor({ index, count, onMove, onRemove }: FieldEditorProps): ReactNode {
  const path = `fields.${index}` as const;
  const [name, fields] = useWatch<TypeValues, ['name', 'fields']>({ name: ['name', 'fields'] });
  const { setValue } = useFormContext<TypeValues>();
  // For a moment after a removal, the last index has no field.
  const field = fields[index];
  const isDefaultStale = field && !canShow(forDefault(field), field.default);
  useEffect(() => {
    if (isDefaultStale) setValue(`${path}.default`, '');
  }, [isDefaultStale, path, setValue]);
  if (!field) return null;

  const isRenamed = field.origin !== '' && field.origin !== field.name;
  const type = FIELD_TYPES[field.field_type];
  return (
    <div className="builder-field stack" role="group" aria-label={`Field ${index + 1}`}>
      <div className="form-row">
        <TextField
          name={`${path}.name`}
          label="Name"
          mono
          required
          check={checkName}
          hint={isRenamed && `Renamed from ${field.origin}. Its values move with it.`}
        />
        <SelectField name={`${path}.field_type`} label="Type" options={TYPE_OPTIONS} />
        <TextField name={`${path}.label`} label="Label" placeholder={humanize(field.name)} />
        <TextField name={`${path}.help`} label="Help" />
      </div>
      <div className="form-row builder-settings">
        {type.settings && (
          <type.settings.Inputs
            path={path}
            entered={asEntered(field)}
            owner={{ name, fields: fields.map(asEntered) }}
            inComponent={field.inComponent}
          />
        )}
        {!type.takesNoDefault && (
          <ValueInput name={`${path}.default`} label="Default" field={forDefault(field)} compact />
        )}
      </div>
      <RuleEditor path={path} type={type}>
        {(addRule) => (
          <div className="builder-options">
            {flagsFor(field).map((flag) => (
              <Choice key={flag} name={`${path}.${flag}`} label={FLAG_LABELS[flag]} />
            ))}
            {addRule}
            <div className="builder-tools">
              <IconButton
                label="Move up"
                icon={ArrowUp}
                unavailable={index === 0}
                onClick={() => onMove(index - 1)}
              />
              <IconButton
                label="Move down"
                icon={ArrowDown}
                unavailable={index === count - 1}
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
