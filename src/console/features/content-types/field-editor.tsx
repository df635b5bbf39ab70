import { ArrowDown, ArrowUp, Trash2 } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { useFormContext, useWatch } from 'react-hook-form';
import { canShow, FIELD_TYPES, typeOf, ValueInput } from '../../field-types/index.js';
import { Choice, SelectField, TextField, type Option } from '../../forms/inputs.js';
import { humanize } from '../../lib/format.js';
import { IconButton } from '../../ui/button.js';
import { RuleEditor } from './rule-editor.js';
import { flagsFor, type FieldValues, type TypeValues } from './type-values.js';

const TYPE_OPTIONS = Object.entries(FIELD_TYPES).map(([name, { label }]): Option => [name, label]);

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
  const [ownName, field] = useWatch<TypeValues, ['name', typeof path]>({ name: ['name', path] });
  const { setValue } = useFormContext<TypeValues>();
  // For a moment after a removal, the last index has no field.
  const { field_type = 'text', default: text = '' } = (field as FieldValues | undefined) ?? {};
  useEffect(() => {
    if (!canShow({ field_type }, text)) setValue(`${path}.default`, '');
  }, [field_type, text, path, setValue]);
  if (!(field as FieldValues | undefined)) return null;

  const isRenamed = field.origin !== '' && field.origin !== field.name;
  const targets = [...new Set([...typeNames, ownName])].filter(Boolean);
  const type = typeOf(field);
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
        {type.settings ? (
          <type.settings.Inputs path={path} typeNames={targets} />
        ) : (
          <ValueInput
            name={`${path}.default`}
            label="Default"
            field={{ name: field.name, field_type }}
            compact
          />
        )}
      </div>
      <RuleEditor path={path} type={type}>
        {(addRule) => (
          <div className="builder-options">
            {flagsFor(field).map((flag) => (
              <Choice key={flag} name={`${path}.${flag}`} label={humanize(flag)} />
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
