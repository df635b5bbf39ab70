import clsx from 'clsx';
import type { ComponentProps, ReactNode } from 'react';
import { useController } from 'react-hook-form';
import { Field, type FieldProps } from './field.js';

type InputOptions = Pick<
  ComponentProps<'input'>,
  'type' | 'autoComplete' | 'autoFocus' | 'placeholder' | 'inputMode' | 'readOnly' | 'step'
>;

export function TextField(props: FieldProps & InputOptions & { mono?: boolean }): ReactNode {
  const { name, label, hint, required, mayBeEmpty, check, mono, ...input } = props;
  return (
    <Field
      {...{ name, label, hint, required, mayBeEmpty, check }}
      verbatim={input.type === 'password'}
    >
      {(control) => (
        <input autoComplete="off" className={clsx('input', { mono })} {...input} {...control} />
      )}
    </Field>
  );
}

export function TextAreaField(
  props: FieldProps & { rows: number; mono?: boolean; readOnly?: boolean },
): ReactNode {
  const { rows, mono, readOnly, ...field } = props;
  return (
    <Field {...field}>
      {(control) => (
        <textarea className={clsx('input', { mono })} {...{ rows, readOnly }} {...control} />
      )}
    </Field>
  );
}

export type Option = readonly [value: string, label: string];

export function SelectField(
  props: FieldProps & { options: readonly Option[]; readOnly?: boolean },
): ReactNode {
  const { options, readOnly, ...field } = props;
  return (
    <Field {...field}>
      {(control) => (
        <select className="input" disabled={readOnly} {...control}>
          {options.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface ChoiceProps {
  readonly name: string;
  readonly label: string;
  readonly hint?: string;
  readonly type?: 'checkbox' | 'radio';
  /** For one of several choices that share a name. */
  readonly value?: string;
}

export function Choice({ name, label, hint, type = 'checkbox', value }: ChoiceProps): ReactNode {
  const { field, fieldState } = useController<Record<string, string | boolean>>({ name });
  const { value: chosen, onChange, ...control } = field;
  return (
    <label className="choice">
      <input
        {...control}
        type={type}
        checked={chosen === (value ?? true)}
        onChange={({ target }) => onChange(value ?? target.checked)}
      />
      <span>
        {label}
        {hint && <small>{hint}</small>}
        {fieldState.error && value === undefined && (
          <small className="field-error" role="alert">
            {fieldState.error.message}
          </small>
        )}
      </span>
    </label>
  );
}

/** Any number of the options, as a list. */
export function Checkboxes(props: { name: string; options: readonly Option[] }): ReactNode {
  const { name, options } = props;
  const { field, fieldState } = useController<Record<string, string[]>>({ name });
  const { value: chosen, onChange, ...control } = field;
  const toggle = (value: string): void =>
    onChange(
      chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value],
    );
  return (
    <>
      {options.map(([value, label]) => (
        <label key={value} className="choice">
          <input
            {...control}
            type="checkbox"
            checked={chosen.includes(value)}
            onChange={() => toggle(value)}
          />
          {label}
        </label>
      ))}
      {fieldState.error && (
        <p className="field-error" role="alert">
          {fieldState.error.message}
        </p>
      )}
    </>
  );
}

export function ChoiceGroup(props: { label: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className="choices">
      <legend>{props.label}</legend>
      {props.children}
    </fieldset>
  );
}
