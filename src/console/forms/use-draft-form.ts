import { useEffect, useState } from 'react';
import { useForm, type DefaultValues, type FieldValues } from 'react-hook-form';
import { reloadQueries } from '../api/queries.js';
import { useWorkspace } from '../session/workspace.js';
import { notify } from '../ui/toasts.js';
import { changedFields, dropDraft, readDraft, saveDraft, useDraftName } from './drafts.js';
import { keptInMemory, keptInTab, keyedCreate, type Create } from './keyed-create.js';
import { useSubmission, type FormController, type SubmissionOptions } from './use-submission.js';

interface DraftFormOptions<Values, Result> extends Omit<SubmissionOptions<Values>, 'submit'> {
  /** Tells this form's draft from every other's. */
  readonly name: string;
  /** What is saved now. When it changes, untouched fields follow it. */
  readonly initial: Values;
  /** A field that is never kept: it lasts only as long as the form is on screen. */
  readonly secretField?: string;
  readonly save: (values: Values, create: Create) => Promise<Result>;
  readonly doneMessage?: string;
  readonly onSaved: (result: Result) => void;
}

/** A form whose input outlasts navigation, a reload and an expired session, until it is saved or cancelled. */
export function useDraftForm<Values extends FieldValues, Result>(
  options: DraftFormOptions<Values, Result>,
): FormController<Values> {
  const { api } = useWorkspace();
  const { initial, secretField } = options;
  const name = useDraftName()(options.name);
  const [draft, setDraft] = useState(() => readDraft(name));
  const [inMemory] = useState(keptInMemory);
  const keeper = secretField ? inMemory : keptInTab(`${name}.attempt`);
  const form = useForm<Values>({
    defaultValues: { ...initial, ...draft } as DefaultValues<Values>,
  });

  const initialJson = JSON.stringify(initial);
  useEffect(() => {
    const saved = JSON.parse(initialJson) as Values;
    const shown = { ...saved, ...readDraft(name) };
    if (Object.keys(changedFields(shown, form.getValues())).length > 0)
      form.reset(shown, { keepErrors: true, keepIsSubmitted: true });
    return form.subscribe({
      formState: { values: true },
      callback: ({ values }) => saveDraft(name, changedFields(values, saved), secretField),
    });
  }, [form, name, initialJson, secretField]);

  const controller = useSubmission(form, {
    ...options,
    submit: async (values) => {
      const result = await options.save(values, keyedCreate(api, keeper));
      // Whatever was typed while the request was under way is still unsaved.
      saveDraft(name, changedFields(form.getValues(), values), secretField);
      setDraft(undefined);
      await reloadQueries();
      options.onSaved(result);
      if (options.doneMessage) notify(options.doneMessage);
    },
  });

  const discardDraft = (): void => {
    form.reset(initial);
    dropDraft(name);
    // Or the next thing typed here would be taken for an edit of this one.
    keeper.write(undefined);
    setDraft(undefined);
  };
  return { ...controller, discardDraft, restored: draft !== undefined };
}
