import { ListFilter } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import type { ContentType } from '../../../api/types.js';
import { IS, labelOf } from '../../../field-types/field-type.js';
import { typeOf, ValueInput } from '../../../field-types/index.js';
import { Form } from '../../../forms/form.js';
import { useSubmission } from '../../../forms/use-submission.js';
import { asText } from '../../../lib/format.js';
import { Button } from '../../../ui/button.js';
import { Dialog } from '../../../ui/dialog.js';
import { filterableFields, testedBy, UPDATED_AT } from './conditions.js';
import type { Filter } from './list-view.js';

interface FilterBuilderProps {
  readonly type: ContentType;
  readonly onAdd: (filter: Filter) => void;
}

export function FilterBuilder({ type, onAdd }: FilterBuilderProps): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <Button icon={ListFilter} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        Add filter
      </Button>
      {open && (
        <Dialog title="Add filter" onClose={close}>
          <FilterForm type={type} onAdd={onAdd} onClose={close} />
        </Dialog>
      )}
    </>
  );
}

function FilterForm({
  type,
  onAdd,
  onClose,
}: FilterBuilderProps & { onClose: () => void }): ReactNode {
  const fields = filterableFields(type);
  const [chosen, choose] = useState({ field: 0, condition: 0 });
  const field = fields[chosen.field] ?? UPDATED_AT;
  const conditions = typeOf(field).conditions(field);
  const condition = conditions[chosen.condition] ?? IS;

  const form = useForm({ defaultValues: { value: '' } });
  const controller = useSubmission(form, {
    submit: ({ value: text }) => {
      const value = condition.value ?? asText(typeOf(testedBy(field)).parse(text));
      onAdd({ field: field.name, operator: condition.operator, value });
      onClose();
    },
  });
  return (
    <Form controller={controller} submitLabel="Apply filter" onCancel={onClose}>
      <div className="form-row">
        <Select
          label="Field"
          options={fields.map(labelOf)}
          index={chosen.field}
          onPick={(index) => {
            choose({ field: index, condition: 0 });
            form.reset();
          }}
        />
        <Select
          label="Condition"
          options={conditions.map(({ label }) => label)}
          index={chosen.condition}
          onPick={(index) => choose({ ...chosen, condition: index })}
        />
      </div>
      {condition.value === undefined && (
        <ValueInput
          key={field.name}
          name="value"
          label="Value"
          field={testedBy(field)}
          required
          compact
        />
      )}
    </Form>
  );
}

function Select(props: {
  label: string;
  options: readonly string[];
  index: number;
  onPick: (index: number) => void;
}): ReactNode {
  const { label, options, index, onPick } = props;
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        className="input"
        value={index}
        onChange={({ target }) => onPick(target.selectedIndex)}
      >
        {options.map((option, at) => (
          <option key={at} value={at}>
            {option}
          </option>
        ))}
      </select>
    </div>
  );
}
