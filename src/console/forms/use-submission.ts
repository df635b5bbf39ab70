import { useState, type ReactNode, type SyntheticEvent } from 'react';
import { flushSync } from 'react-dom';
import { get, type FieldValues, type Path, type UseFormReturn } from 'react-hook-form';
import { describeError } from '../api/errors.js';
import { ApiError, type FieldError } from '../api/http.js';
import { useRunner } from '../api/use-action.js';
import { humanize } from '../lib/format.js';
import { useQuestion, type Ask } from '../ui/question.js';
import { isPartName } from './field.js';

/** Ends a submission without a message, because the user chose to keep editing. */
export class Declined extends Error {}

export interface SubmissionOptions<Values> {
  readonly submit: (values: Values, ask: Ask) => Promise<void> | void;
  /** Translates the server's name for a field into the form's. */
  readonly fieldFor?: (serverField: string) => string;
  /** The field to blame for a status that names none, such as a 409 for a taken email. */
  readonly blame?: Readonly<Record<number, string>>;
}

/** The input that a form keeps until it is saved. */
export interface UnsavedInput {
  /** Whether it comes from an earlier visit. */
  readonly restored: boolean;
  readonly exists: () => boolean;
  /** Whether it was sent, and no response came. */
  readonly mayBeSaved: () => boolean;
  readonly discard: () => void;
}

export interface FormController<Values extends FieldValues> {
  readonly form: UseFormReturn<Values>;
  readonly onSubmit: (event: SyntheticEvent<HTMLFormElement>) => void;
  readonly pending: boolean;
  /** What went wrong, if it belongs to no field. */
  readonly problem: string | undefined;
  readonly ask: Ask;
  /** The question that is being asked, for the form to render. */
  readonly dialog: ReactNode;
  readonly unsaved?: UnsavedInput;
}

/** Submits one request at a time, and shows each of the server's field errors at its input. */
export function useSubmission<Values extends FieldValues>(
  form: UseFormReturn<Values>,
  options: SubmissionOptions<Values>,
): FormController<Values> {
  const [problem, setProblem] = useState<string>();
  const { start, pending } = useRunner();
  const { ask, dialog } = useQuestion();

  const report = (error: unknown, element: HTMLFormElement): void => {
    if (error instanceof Declined) return;
    const errors = fieldErrorsIn(error, options);
    // A list of rows, such as a type's fields, has no place of its own for a message.
    const placed = errors.filter(
      ({ input }) =>
        typeof get(form.getValues(), input) === 'string' || element.elements.namedItem(input),
    );
    placed.forEach(({ input, field, message }, index) => {
      const shown = { message: describeError(withoutName(message, field)) };
      form.setError(input as Path<Values>, shown, { shouldFocus: index === 0 });
    });
    const parts = errors.filter(({ input }) => isPartName(input));
    // A collapsed block must have opened before its input can get the focus.
    flushSync(() => {
      for (const { input, field, message } of parts) {
        form.setError(`root.${input}`, { message: describeError(withoutName(message, field)) });
      }
    });
    if (placed.length === 0 && parts.length > 0) focusFirstError(element);
    const others = errors.filter((each) => !placed.includes(each));
    if (errors.length === 0) setProblem(describeError(error));
    else
      setProblem(
        others
          .map((each) =>
            parts.includes(each) ? describeAtPlace(each) : describeError(each.message),
          )
          .join(' ') || undefined,
      );
  };

  const onSubmit = (event: SyntheticEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const element = event.currentTarget;
    // A date that is half typed reads as empty, and would be saved as that.
    const inputs = [...element.querySelectorAll('input')];
    const unfinished = inputs.find(({ validity }) => validity.badInput);
    if (unfinished) {
      const error = { message: 'Finish this, or clear it.' };
      form.setError(unfinished.name as Path<Values>, error, { shouldFocus: true });
      return;
    }
    const submit = form.handleSubmit((values) => options.submit(values, ask));
    setProblem(undefined);
    start(submit, (error) => report(error, element));
  };
  return { form, onSubmit, pending, problem, ask, dialog };
}

/** Under its input, "fields.2.name is taken" reads better as "This is taken". */
const withoutName = (message: string, field: string): string =>
  message.startsWith(`${field} `) ? `This${message.slice(field.length)}` : message;

/** "body.2.image is required" reads better as "Body › 3 › Image is required". */
export function describeAtPlace({ field, message }: FieldError): string {
  const steps = field
    .split('.')
    .map((step) => (/^\d+$/.test(step) ? Number(step) + 1 : humanize(step)));
  return describeError(message.replace(field, steps.join(' › ')));
}

function focusFirstError(form: HTMLFormElement): void {
  const field = form.querySelector('.field:has(> .field-notes > .field-error)');
  const controls = 'input, textarea, select, [contenteditable], button:not([role=toolbar] *)';
  field?.querySelector<HTMLElement>(controls)?.focus();
}

function fieldErrorsIn<Values>(
  error: unknown,
  { fieldFor = (field) => field, blame }: SubmissionOptions<Values>,
): (FieldError & { input: string })[] {
  if (!(error instanceof ApiError) || error.keyRefusal) return [];
  const blamed = blame?.[error.status];
  if (blamed && error.fieldErrors.length === 0) {
    return [{ input: blamed, field: blamed, message: error.message }];
  }
  return error.fieldErrors.map((each) => ({ ...each, input: fieldFor(each.field) }));
}
