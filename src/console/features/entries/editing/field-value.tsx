import type { ReactNode } from 'react';
import type { FieldDefinition } from '../../../api/types.js';
import { Difference } from '../../../forms/versioned/conflict-dialog.js';
import { FilePreview } from '../../media/media-field.js';
import { previewOf, splitIds } from '../model.js';
import { LinkedEntry, useTarget } from '../relations/linked-entry.js';

interface FieldValueProps {
  readonly field: FieldDefinition;
  /** As a form holds it. */
  readonly text: string;
  /** Another version, against which a text's differences are marked. */
  readonly other: string;
}

/** A field's value for reading: links and files by their names. */
export function FieldValue({ field, text, other }: FieldValueProps): ReactNode {
  const target = useTarget(field);
  if (text && target) {
    return (
      <span className="row">
        {splitIds(text).map((id) => (
          <LinkedEntry key={id} type={target} id={id} />
        ))}
      </span>
    );
  }
  if (text && field.field_type === 'media') return <FilePreview id={text} />;
  return <Difference text={previewOf(field, text)} from={previewOf(field, other)} />;
}
