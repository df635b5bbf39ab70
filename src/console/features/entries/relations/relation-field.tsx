import { Link2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FieldDefinition } from '../../../api/types.js';
import { Field, type FieldProps } from '../../../forms/field.js';
import { Button } from '../../../ui/button.js';
import { splitIds } from '../model.js';
import { EntryPicker } from './entry-picker.js';
import { LinkedEntry, useTarget, type KnownEntry } from './linked-entry.js';

interface RelationFieldProps extends FieldProps {
  readonly field: FieldDefinition;
  readonly saved: readonly KnownEntry[];
  readonly readOnly?: boolean;
}

export function RelationField({ field, saved, readOnly, ...props }: RelationFieldProps): ReactNode {
  const target = useTarget(field);
  const many = field.relation_type === 'many_to_many';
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
                known={saved.find((entry) => entry.id === entryId)}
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
