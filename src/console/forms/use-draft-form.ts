import { useEffect, useState } from 'react';
import { useForm, type DefaultValues, type FieldValues } from 'react-hook-form';
import { AttemptKeeper } from '../api/attempts.js';
import { reloadQueries } from '../api/queries.js';
import { isSameJson } from '../lib/json.js';
import { useWorkspace } from '../session/workspace.js';
import type { Ask } from '../ui/question.js';
import { notify } from '../ui/toasts.js';
import { changedFields, dropDraft, readDraft, saveDraft, useDraftName } from './drafts.js';
import {
  Declined,
  useSubmission,
  type FormController,
  type SubmissionOptions,
} from './use-submission.js';
import type { Edit } from './versioned/edit.js';

/** Posts the form's record once, however often the form is sent. */
type Create<Result> = (path: string, body: unknown) => Promise<Result>;

interface DraftFormOptions<Values, Result> extends Omit<SubmissionOptions<Values>, 'submit'> {
  /** Tells this form's draft from every other's. */
  readonly name: string;
  /** What is saved now. When it changes, untouched fields follow it. */
  readonly initial: Values;
  /** Keeps these fields, and the request, out of the tab's storage. */
  readonly secretFields?: readonly string[];
  readonly save: (values: Values, create: Create<Result>, ask: Ask) => Promise<Result>;
  /** Set where `save` writes nothing, so that the page's data is not read again. */
  readonly writesNothing?: boolean;
  /** Names the record that an earlier attempt created, and the choice of going on with it. */
  readonly describeEarlier?: (created: Result) => { name: string; keep: string };
  /** Called for each record that the form has created, also for one of an earlier attempt. */
  readonly onCreated?: (created: Result) => void;
  readonly doneMessage?: string;
  /** `edit` has the values that were saved as its base, and those on screen as its values. */
  readonly onSaved: (result: Result, edit: Edit<Values>) => void;
}

/** A form whose input outlasts navigation, a reload and an expired session, until it is saved or discarded. */
export function useDraftForm<Values extends FieldValues, Result>(
  options: DraftFormOptions<Values, Result>,
): FormController<Values> {
  const { api } = useWorkspace();
  const { initial, secretFields } = options;
  const name = useDraftName()(options.name);
  const [restored, setRestored] = useState(() => readDraft(name));
  const [attempts] = useState(
    () => new AttemptKeeper<Values>(secretFields ? undefined : `${name}.request`),
  );
  const form = useForm<Values>({
    defaultValues: { ...initial, ...restored } as DefaultValues<Values>,
  });

  const initialJson = JSON.stringify(initial);
  const secretNames = secretFields?.join() ?? '';
  useEffect(() => {
    const saved = JSON.parse(initialJson) as Values;
    const shown = { ...saved, ...readDraft(name) };
    if (Object.keys(changedFields(shown, form.getValues())).length > 0)
      form.reset(shown, { keepErrors: true, keepIsSubmitted: true });
    const isKept = ([field]: [string, unknown]): boolean => !secretNames.split(',').includes(field);
    return form.subscribe({
      formState: { values: true },
      callback: ({ values }) =>
        saveDraft(
          name,
          Object.fromEntries(Object.entries(changedFields(values, saved)).filter(isKept)),
        ),
    });
  }, [form, name, initialJson, secretNames]);

  /** Only the user knows whether changed input is an edit of the earlier record, or a new one. */
  async function keepsEarlier(created: Result, ask: Ask): Promise<boolean> {
    const earlier = options.describeEarlier?.(created);
    const choice = await ask({
      title: 'Your earlier attempt went through',
      description: `It created ${earlier ? `“${earlier.name}”` : 'what you had entered then'}, and you have changed the form since.`,
      decline: 'Keep editing',
      choices: { earlier: earlier?.keep ?? 'Keep only that one', both: 'Create this one too' },
    });
    if (!choice) throw new Declined();
    return choice === 'earlier';
  }

  async function submit(values: Values, ask: Ask): Promise<void> {
    let saved = values;
    const created: Result[] = [];
    const create: Create<Result> = async (path, body) => {
      const earlier = await attempts.repeat(api);
      if (earlier?.result) {
        const first = earlier.result as Result;
        const isFinal = isSameJson(earlier.sent, values) || (await keepsEarlier(first, ask));
        created.push(first);
        attempts.forget();
        if (isFinal) {
          saved = earlier.sent;
          return first;
        }
      }
      attempts.forget();
      const result = await attempts.send<Result>(api, { method: 'POST', path, body }, values);
      created.push(result);
      return result;
    };

    try {
      const result = await options.save(values, create, ask);
      dropDraft(name);
      setRestored(undefined);
      if (!options.writesNothing) await reloadQueries();
      // Typing during the reload has stored the draft again.
      dropDraft(name);
      options.onSaved(result, { base: saved, values: form.getValues() });
      if (options.doneMessage) notify(options.doneMessage);
    } finally {
      for (const each of created) options.onCreated?.(each);
    }
  }

  const unsaved = {
    restored: restored !== undefined,
    exists: () => Object.keys(changedFields(form.getValues(), initial)).length > 0,
    mayBeSaved: () => attempts.open !== undefined,
    discard: () => {
      form.reset(initial);
      dropDraft(name);
      attempts.forget();
      setRestored(undefined);
    },
  };
  return { ...useSubmission(form, { ...options, submit }), unsaved };
}
