import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ContentType } from '../../../api/types.js';
import { labelOf } from '../../../field-types/field-type.js';
import { humanize } from '../../../lib/format.js';
import { IconButton } from '../../../ui/button.js';
import { FieldValue } from '../editing/field-value.js';
import { conditionOf, filterableFields, testedBy } from './conditions.js';
import type { Filter } from './list-view.js';

interface FilterChipProps {
  readonly type: ContentType;
  readonly filter: Filter;
  /** It adds a value to an earlier filter, and so widens it. */
  readonly isAlternative: boolean;
  readonly onRemove: () => void;
}

/** A filter from an old link may name a field that is gone. It still shows, to be removed. */
export function FilterChip({ type, filter, isAlternative, onRemove }: FilterChipProps): ReactNode {
  const field = filterableFields(type).find(({ name }) => name === filter.field);
  const condition = field && conditionOf(field, filter);
  const test = `${field ? labelOf(field) : humanize(filter.field)} ${condition?.label ?? filter.operator}`;
  return (
    <span className="chip">
      <span className="truncate">
        {isAlternative && 'or '}
        {test}{' '}
        {condition?.value === undefined && (
          <strong>
            {field ? <FieldValue field={testedBy(field)} text={filter.value} /> : filter.value}
          </strong>
        )}
      </span>
      <IconButton label={`Remove the filter ${test}`} icon={X} onClick={onRemove} />
    </span>
  );
}
