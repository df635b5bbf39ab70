import type { ReactNode } from 'react';
import type { FieldDefinition } from '../../../api/types.js';
import { previewOf, typeOf } from '../../../field-types/index.js';
import { Difference } from '../../../forms/versioned/conflict-dialog.js';

interface FieldValueProps {
  readonly field: FieldDefinition;
  /** As a form holds it. */
  readonly text: string;
  /** Another version, against which a text's differences are marked. */
  readonly other?: string;
}

/** A field's value for reading: links and files by their names. */
export function FieldValue({ field, text, other }: FieldValueProps): ReactNode {
  const { Value } = typeOf(field);
  if (text && Value) return <Value field={field} text={text} />;
  if (other === undefined) return previewOf(field, text);
  return <Difference text={previewOf(field, text)} from={previewOf(field, other)} />;
}
