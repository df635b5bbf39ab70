import { useEffect, useState } from 'react';
import { useForm, type DefaultValues, type FieldValues } from 'react-hook-form';
import type { Write } from '../../api/attempts.js';
import { hasStatus } from '../../api/http.js';
import { reloadQueries } from '../../api/queries.js';
import { useWorkspace } from '../../session/workspace.js';
import type { Ask } from '../../ui/question.js';
import { notify } from '../../ui/toasts.js';
import { changedFields, useDraftName } from '../drafts.js';
import {
  Declined,
  useSubmission,
  type FormController,
  type SubmissionOptions,
  type UnsavedInput,
} from '../use-submission.js';
import { useConflictDialog, type Conflict } from './conflict-dialog.js';
import { EditKeeper, readEdit } from './edit-keeper.js';
import type { Choices, Edit } from './edit.js';

/** How often a save reads and merges, while other writers keep getting in before it. */
const MAX_ROUNDS = 5;

export interface Save<Values, Saved> {
  /** The edit before the merge. */
  readonly edit: Edit<Values>;
  readonly merged: Values;
  readonly latest: Saved;
  readonly ask: Ask;
  /** Every write must have a precondition, so that repeating it can undo nothing. */
  readonly send: <Answer>(write: Write) => Promise<Answer>;
}

interface VersionedFormOptions<Values, Saved> extends Omit<SubmissionOptions<Values>, 'submit'> {
  /** Tells this form's unsaved input from every other's. */
  readonly name: string;
  /** What the page last read. When it changes, untouched fields follow it. */
  readonly saved: Values;
  readonly read: (edit: Edit<Values>) => Promise<Saved>;
  readonly valuesOf: (saved: Saved) => Values;
  /** Moves the base past what this form itself has `sent`, as far as that is in `latest`. */
  readonly rebase: (edit: Edit<Values>, sent: Partial<Values>, latest: Saved) => Edit<Values>;
  readonly merge: (
    edit: Edit<Values>,
    latest: Saved,
    choices: Choices,
  ) => { values: Values; conflicts: readonly Conflict[] };
  /** Gives the words that confirm it. A 412 starts the save again. */
  readonly write: (save: Save<Values, Saved>) => Promise<string>;
  readonly onSaved?: () => void;
}

export interface VersionedForm<Values extends FieldValues> extends FormController<Values> {
  readonly unsaved: UnsavedInput;
}

/**
 * A form for a record that others change too. A save repeats any attempt that got no response, reads the
 * record, merges, asks about what both sides changed, and writes if the record is still as read.
 */
export function useVersionedForm<Values extends FieldValues, Saved>(
  options: VersionedFormOptions<Values, Saved>,
): VersionedForm<Values> {
  const { api } = useWorkspace();
  const { saved } = options;
  const name = useDraftName()(options.name);
  const [restored, setRestored] = useState(() => readEdit<Values>(name)?.values);
  const form = useForm<Values>({
    defaultValues: { ...saved, ...restored } as DefaultValues<Values>,
  });
  const [keeper] = useState(() => new EditKeeper(name, form, saved));
  const { askToChoose, conflictDialog } = useConflictDialog();

  const savedJson = JSON.stringify(saved);
  useEffect(() => {
    keeper.follow(JSON.parse(savedJson) as Values);
    return form.subscribe({ formState: { values: true }, callback: () => keeper.keep() });
  }, [form, keeper, savedJson]);

  async function save(submitted: Values, ask: Ask, round = 1): Promise<string> {
    let edit = keeper.editTo(submitted);
    const earlier = await keeper.attempts.repeat(api);
    const latest = await options.read(edit);
    if (earlier) {
      edit = options.rebase(edit, earlier.sent, latest);
      keeper.attempts.forget();
      keeper.advance(submitted, edit);
    }

    const { conflicts } = options.merge(edit, latest, new Map());
    const choices = conflicts.length > 0 ? await askToChoose(conflicts) : new Map<string, never>();
    if (!choices) throw new Declined();
    const merged = options.merge(edit, latest, choices).values;
    const theirs = options.valuesOf(latest);
    keeper.advance(edit.values, { base: theirs, values: merged });

    const send = async <Answer,>(write: Write): Promise<Answer> => {
      const answer = await keeper.attempts.send<Answer>(api, write, changedFields(merged, theirs));
      keeper.advance(merged, { base: merged, values: merged });
      return answer;
    };
    try {
      return await options.write({ edit, merged, latest, ask, send });
    } catch (error) {
      if (!hasStatus(error, 412) || round === MAX_ROUNDS) throw error;
      return save(merged, ask, round + 1);
    }
  }

  const controller = useSubmission(form, {
    ...options,
    submit: async (values, ask) => {
      const message = await save(values, ask).catch(async (error: unknown) => {
        // What a refusal speaks of may not be on screen yet.
        const isRefusal = !hasStatus(error, 0) && !hasStatus(error, 401);
        if (isRefusal) await reloadQueries();
        throw error;
      });
      setRestored(undefined);
      await reloadQueries();
      options.onSaved?.();
      notify(message);
    },
  });

  const unsaved = {
    restored: restored !== undefined,
    exists: () => readEdit(name) !== undefined,
    mayBeSaved: () => keeper.attempts.open !== undefined,
    discard: () => {
      keeper.reset(saved);
      setRestored(undefined);
    },
  };
  return { ...controller, unsaved, dialog: conflictDialog ?? controller.dialog };
}
