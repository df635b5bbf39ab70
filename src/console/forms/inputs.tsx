import clsx from 'clsx';
import type { ComponentProps, ReactNode } from 'react';
import { useController, useFormContext } from 'react-hook-form';
import { Field, type FieldProps } from './field.js';

type InputOptions = Pick<
  ComponentProps<'input'>,
  'type' | 'autoComplete' | 'autoFocus' | 'placeholder' | 'inputMode' | 'readOnly' | 'step'
>;

export function TextField(props: FieldProps & InputOptions & { mono?: boolean }): ReactNode {
  const { name, label, hint, required, check, mono, ...input } = props;
  return (
    <Field {...{ name, label, hint, required, check }} verbatim={input.type === 'password'}>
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
  const { register, getFieldState, formState } = useFormContext();
  const { error } = getFieldState(name, formState);
  return (
    <label className="choice">
      <input type={type} value={value} {...register(name)} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
        {error && value === undefined && (
          <small className="field-error" role="alert">
            {error.message}
          </small>
        )}
      </span>
    </label>
  );
}

/** Any number of the options, as a list. */
export function Checkboxes(props: { name: string; options: readonly Option[] }): ReactNode {
  const { field } = useController<Record<string, string[]>>({ name: props.name });
  const chosen = field.value;
  const toggle = (value: string): void =>
    field.onChange(
      chosen.includes(value) ? chosen.filter((other) => other !== value) : [...chosen, value],
    );
  return props.options.map(([value, label]) => (
    <label key={value} className="choice">
      <input type="checkbox" checked={chosen.includes(value)} onChange={() => toggle(value)} />
      {label}
    </label>
  ));
}

export function ChoiceGroup(props: { label: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className="choices">
      <legend>{props.label}</legend>
      {props.children}
    </fieldset>
  );
}
