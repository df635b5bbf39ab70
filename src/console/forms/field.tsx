import clsx from 'clsx';
import { createContext, use, useId, type ChangeEvent, type ReactNode } from 'react';
import { useController, useFormContext, useFormState, useWatch } from 'react-hook-form';

type Texts = Partial<Record<string, string>>;

export interface FieldProps {
  readonly name: string;
  readonly label: string;
  readonly hint?: ReactNode;
  readonly required?: boolean;
  /** Marks a required field without insisting on it, since a draft may lack its value. */
  readonly mayBeEmpty?: boolean;
  /** Gives what is wrong with the text, if anything. Not asked about an empty field. */
  readonly check?: (text: string, form: Texts) => string | undefined;
}

/** What an input needs in order to be the field's control. */
export interface ControlProps {
  readonly id: string;
  readonly name: string;
  readonly value: string;
  readonly onChange: (change: ChangeEvent<{ value: string }> | string) => void;
  readonly onBlur: () => void;
  readonly ref: (element: Pick<HTMLElement, 'focus'> | null) => void;
  readonly 'aria-invalid': boolean;
  readonly 'aria-required': boolean | undefined;
  readonly 'aria-describedby': string;
}

interface LayoutProps extends FieldProps {
  /** Spaces alone are a value, as they are in a password. */
  readonly verbatim?: boolean;
  /** It holds several controls, so its label names them as a group. */
  readonly group?: boolean;
  readonly children: (control: ControlProps) => ReactNode;
}

/**
 * A piece of a field's value that has an input of its own, such as a member of a block. The form
 * holds only the whole value. A part's name is its path with slashes, as in `body/2/image`.
 */
export interface Part {
  readonly name: string;
  readonly value: string;
  readonly onChange: (text: string) => void;
}

export const PartContext = createContext<Part | undefined>(undefined);

export const isPartName = (name: string): boolean => name.includes('/');

/** The server's errors for the parts at or under this name. They last until the next submission. */
export function usePartErrors(name: string): {
  errors: ReadonlyMap<string, string | undefined>;
  clear: () => void;
} {
  const { clearErrors } = useFormContext();
  const all = (useFormState().errors.root ?? {}) as Record<string, { message?: string }>;
  const own = Object.entries(all).filter(([part]) => `${part}/`.startsWith(`${name}/`));
  return {
    errors: new Map(own.map(([part, { message }]) => [part, message])),
    clear: () => own.forEach(([part]) => clearErrors(`root.${part}`)),
  };
}

/** The present text of a field or a part. */
export function useText(name: string): string {
  const part = use(PartContext);
  const text = useWatch<Texts, string>({ name, exact: true });
  return part?.name === name ? part.value : (text ?? '');
}

/** A label, a control, and below it the hint and the error. */
export function Field(props: LayoutProps): ReactNode {
  const part = use(PartContext);
  return part?.name === props.name ? (
    <PartField {...props} part={part} />
  ) : (
    <FormField {...props} />
  );
}

function FormField(props: LayoutProps): ReactNode {
  const { name, label, required, mayBeEmpty, check, verbatim } = props;
  const { field, fieldState } = useController<Texts>({
    name,
    rules: {
      validate: (text, form) => {
        const isMissing = text ? !verbatim && !text.trim() : !mayBeEmpty;
        if (required && isMissing) return `${label} is required.`;
        return text ? check?.(text, form) : undefined;
      },
    },
  });
  // A field that the content type has just gained has no value until the form is reset.
  const input = { ...field, value: field.value ?? '' };
  return <Layout {...props} input={input} error={fieldState.error?.message} />;
}

function PartField({ part, ...props }: LayoutProps & { part: Part }): ReactNode {
  const { name, value } = part;
  const { errors, clear } = usePartErrors(name);
  const { isSubmitted } = useFormState();
  // What is wrong inside a group is shown at the member that has it.
  const isChecked = isSubmitted && value && !props.group;
  const error = (isChecked ? props.check?.(value, {}) : undefined) ?? errors.get(name);
  const onChange: ControlProps['onChange'] = (change) => {
    if (!props.group) clear();
    part.onChange(typeof change === 'string' ? change : change.target.value);
  };
  const input = { name, value, onChange, onBlur: () => undefined, ref: () => undefined };
  return <Layout {...props} input={input} error={error} />;
}

function Layout(
  props: LayoutProps & {
    input: Pick<ControlProps, 'name' | 'value' | 'onChange' | 'onBlur' | 'ref'>;
    error: string | undefined;
  },
): ReactNode {
  const { label, hint, required, group, input, error } = props;
  const id = useId();
  const notes = `${id}-notes`;
  const className = clsx('field-label', required && 'field-required');
  return (
    <div
      className="field"
      {...(group && { role: 'group', 'aria-label': label, 'aria-describedby': notes })}
    >
      {group ? (
        <span className={className}>{label}</span>
      ) : (
        <label htmlFor={id} className={className}>
          {label}
        </label>
      )}
      {props.children({
        ...input,
        id,
        'aria-invalid': error !== undefined,
        'aria-required': required,
        'aria-describedby': notes,
      })}
      <div id={notes} className="field-notes">
        {error !== undefined && (
          <p className="field-error" role="alert">
            {error}
          </p>
        )}
        {hint && <p>{hint}</p>}
      </div>
    </div>
  );
}
