import { useId, type ChangeEvent, type ReactNode } from 'react';
import { useController } from 'react-hook-form';

export interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly hint?: ReactNode;
  readonly required?: boolean;
  /** Gives what is wrong with the text, if anything. Not asked about an empty field. */
  readonly check?: (text: string, form: Partial<Record<string, string>>) => string | undefined;
}

/** What an input needs in order to be the field's control. */
export interface ControlProps {
  readonly id: string;
  readonly name: string;
  readonly value: string;
  readonly onChange: (change: ChangeEvent | string) => void;
  readonly onBlur: () => void;
  readonly ref: (element: HTMLElement | null) => void;
  readonly 'aria-invalid': boolean;
  readonly 'aria-required': boolean | undefined;
  readonly 'aria-describedby': string;
}

/** A label, a control, and below it the hint and the error. */
export function Field(
  props: FieldProps & {
    /** Spaces alone are a value, as they are in a password. */
    verbatim?: boolean;
    children: (control: ControlProps) => ReactNode;
  },
): ReactNode {
  const { name, label, hint, required, check, verbatim } = props;
  const id = useId();
  const { field, fieldState } = useController<Partial<Record<string, string>>>({
    name,
    rules: {
      validate: (text, form) => {
        const blank = !text || (!verbatim && !text.trim());
        if (required && blank) return `${label} is required.`;
        return text ? check?.(text, form) : undefined;
      },
    },
  });
  return (
    <div className="field">
      <label htmlFor={id} className={required ? 'field-required' : undefined}>
        {label}
      </label>
      {props.children({
        ...field,
        // A field that the content type has just gained has no value until the form is reset.
        value: field.value ?? '',
        id,
        'aria-invalid': fieldState.invalid,
        'aria-required': required,
        'aria-describedby': `${id}-notes`,
      })}
      <div id={`${id}-notes`} className="field-notes">
        {fieldState.error && (
          <p className="field-error" role="alert">
            {fieldState.error.message}
          </p>
        )}
        {hint && <p>{hint}</p>}
      </div>
    </div>
  );
}
