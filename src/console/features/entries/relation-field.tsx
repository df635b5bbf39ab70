import { Link2, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useContentTypes, useRead } from '../../api/queries.js';
import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import { Field, type FieldProps } from '../../forms/field.js';
import { Button, IconButton } from '../../ui/button.js';
import { EntryPicker } from './entry-picker.js';
import { entriesRoute, entryTitle, splitIds } from './model.js';

type KnownEntry = Pick<Entry, 'id' | 'data'>;

interface RelationFieldProps extends FieldProps {
  readonly field: FieldDefinition;
  readonly saved: readonly KnownEntry[];
  readonly readOnly?: boolean;
}

export function RelationField({ field, saved, readOnly, ...props }: RelationFieldProps): ReactNode {
  const target = useContentTypes().data?.find(({ name }) => name === field.relation_to);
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
              <Chip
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

interface ChipProps {
  readonly type: ContentType;
  readonly id: string;
  readonly known: KnownEntry | undefined;
  readonly onRemove: (() => void) | undefined;
}

function Chip({ type, id, known, onRemove }: ChipProps): ReactNode {
  const { data } = useRead<Entry>(`${entriesRoute(type.name)}/${id}`, { enabled: !known });
  const title = entryTitle(type, known ?? data ?? { id, data: {} });
  return (
    <span className="chip">
      <span className="truncate">{title}</span>
      {onRemove && <IconButton label={`Remove ${title}`} icon={X} onClick={onRemove} />}
    </span>
  );
}
