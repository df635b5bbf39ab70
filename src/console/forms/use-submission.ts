import { useRef, useState, type SyntheticEvent } from 'react';
import { get, type FieldValues, type Path, type UseFormReturn } from 'react-hook-form';
import { ApiError, describeError, type FieldError } from '../api/http.js';

export interface SubmissionOptions<Values> {
  readonly submit: (values: Values) => Promise<void> | void;
  /** Translates the server's name for a field into the form's. */
  readonly fieldFor?: (serverField: string) => string;
  /** The field to blame for a status that names none, such as a 409 for a taken email. */
  readonly blame?: Readonly<Record<number, string>>;
}

export interface FormController<Values extends FieldValues> {
  readonly form: UseFormReturn<Values>;
  readonly onSubmit: (event: SyntheticEvent) => void;
  readonly pending: boolean;
  /** What went wrong, if it belongs to no field. */
  readonly problem: string | undefined;
  /** Forgets what was typed, in a form that keeps it. */
  readonly discardDraft?: () => void;
  /** Whether the form shows changes from an earlier visit. */
  readonly restored?: boolean;
}

/** Submits one request at a time, and puts each of the server's complaints at its field. */
export function useSubmission<Values extends FieldValues>(
  form: UseFormReturn<Values>,
  options: SubmissionOptions<Values>,
): FormController<Values> {
  const [problem, setProblem] = useState<string>();
  const [pending, setPending] = useState(false);
  const running = useRef(false);

  const report = (error: unknown): void => {
    const complaints = complaintsIn(error, options);
    const placed = complaints.filter(({ field }) => isInput(form.getValues(), field));
    placed.forEach(({ field, serverField, message }, index) => {
      const shown = { message: describeError(atItsField(message, serverField)) };
      form.setError(field as Path<Values>, shown, { shouldFocus: index === 0 });
    });
    const others = complaints.filter((complaint) => !placed.includes(complaint));
    if (complaints.length === 0) setProblem(describeError(error));
    else setProblem(others.map(({ message }) => describeError(message)).join(' ') || undefined);
  };

  const onSubmit = (event: SyntheticEvent): void => {
    event.preventDefault();
    if (running.current) return;
    // A date that is half typed reads as empty, and would be saved as that.
    const inputs = [...event.currentTarget.querySelectorAll('input')];
    const unfinished = inputs.find(({ validity }) => validity.badInput);
    if (unfinished) {
      const error = { message: 'Finish this, or clear it.' };
      form.setError(unfinished.name as Path<Values>, error, { shouldFocus: true });
      return;
    }
    running.current = true;
    setPending(true);
    setProblem(undefined);
    void form
      .handleSubmit(options.submit)()
      .catch(report)
      .finally(() => {
        running.current = false;
        setPending(false);
      });
  };
  return { form, onSubmit, pending, problem };
}

interface Complaint extends FieldError {
  readonly serverField: string;
}

/** Under its input, "fields.2.name is taken" reads better as "This is taken". */
const atItsField = (message: string, serverField: string): string =>
  message.startsWith(`${serverField} `) ? `This${message.slice(serverField.length)}` : message;

function complaintsIn<Values>(
  error: unknown,
  { fieldFor = (field) => field, blame }: SubmissionOptions<Values>,
): Complaint[] {
  if (!(error instanceof ApiError) || error.headers.has('Idempotency-Error')) return [];
  const blamed = blame?.[error.status];
  if (blamed && error.fieldErrors.length === 0)
    return [{ field: blamed, serverField: blamed, message: error.message }];
  return error.fieldErrors.map(({ field, message }) => ({
    field: fieldFor(field),
    serverField: field,
    message,
  }));
}

/** Groups and lists of inputs have no place of their own for a message. */
const isInput = (values: FieldValues, field: string): boolean =>
  ['string', 'boolean'].includes(typeof get(values, field));
