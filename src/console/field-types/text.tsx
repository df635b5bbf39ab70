import type { KeyboardEvent, ReactNode } from 'react';
import { Field } from '../forms/field.js';
import { SCALAR, type FieldType, type InputProps } from './field-type.js';

export const text: FieldType = {
  ...SCALAR,
  label: 'Text',
  Input: TextInput,
  column: () => 'wide',
  conditions: () => [{ label: 'contains', operator: 'contains' }, ...SCALAR.conditions()],
  rules: ['min', 'max', 'range', 'enum', 'regex', 'email', 'url'],
  hasLength: true,
};

/** Enter submits a text of one line. Shift+Enter starts a second, and from then on so does Enter. */
function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  const { key, shiftKey, nativeEvent, currentTarget } = event;
  if (key !== 'Enter' || shiftKey || nativeEvent.isComposing) return;
  if (currentTarget.value.includes('\n')) return;
  event.preventDefault();
  if (!currentTarget.readOnly) currentTarget.form?.requestSubmit();
}

function TextInput({ readOnly, ...props }: InputProps): ReactNode {
  return (
    <Field {...props}>
      {(control) => (
        <textarea
          className="input growing"
          rows={control.value.split('\n').length}
          readOnly={readOnly}
          onKeyDown={submitOnEnter}
          {...control}
        />
      )}
    </Field>
  );
}
