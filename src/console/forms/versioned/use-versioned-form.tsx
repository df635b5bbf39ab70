import { useEffect, useState, type ReactNode } from 'react';
import { useForm, type DefaultValues, type FieldValues } from 'react-hook-form';
import { hasStatus } from '../../api/http.js';
import { reloadQueries } from '../../api/queries.js';
import { useWorkspace } from '../../session/workspace.js';
import { notify } from '../../ui/toasts.js';
import { changedFields, useDraftName } from '../drafts.js';
import { useSubmission, type FormController, type SubmissionOptions } from '../use-submission.js';
import { useConflictDialog, type Conflict } from './conflict-dialog.js';
import { EditKeeper, readEdit, type Write } from './edit-keeper.js';
import type { Choices, Edit } from './edit.js';

/** How often a save reads and merges, while other writers keep getting in before it. */
const MAX_ROUNDS = 5;

export interface Save<Values, Saved> {
  /** The edit before the merge. */
  readonly edit: Edit<Values>;
  readonly merged: Values;
  readonly latest: Saved;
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
  readonly credit: (edit: Edit<Values>, sent: Partial<Values>, latest: Saved) => Edit<Values>;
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
  readonly discardDraft: () => void;
  readonly conflictDialog: ReactNode;
}

/**
 * A form for a record that others change too. A save settles the attempt before it, reads the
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
  const { ask, conflictDialog } = useConflictDialog();

  const savedJson = JSON.stringify(saved);
  useEffect(() => {
    keeper.follow(JSON.parse(savedJson) as Values);
    return form.subscribe({ formState: { values: true }, callback: () => keeper.keep() });
  }, [form, keeper, savedJson]);

  /** Gives nothing if the user leaves a conflict open. */
  async function save(submitted: Values, round = 1): Promise<string | undefined> {
    let edit = keeper.editTo(submitted);
    const sent = await keeper.settle(api);
    const latest = await options.read(edit);
    if (sent) {
      edit = options.credit(edit, sent, latest);
      keeper.close();
      keeper.advance(submitted, edit);
    }

    const { conflicts } = options.merge(edit, latest, new Map());
    const choices = conflicts.length > 0 ? await ask(conflicts) : new Map<string, never>();
    if (!choices) return undefined;
    const merged = options.merge(edit, latest, choices).values;
    const theirs = options.valuesOf(latest);
    keeper.advance(edit.values, { base: theirs, values: merged });

    const send = async <Answer,>(write: Write): Promise<Answer> => {
      const answer = await keeper.send<Answer>(api, write, changedFields(merged, theirs));
      keeper.advance(merged, { base: merged, values: merged });
      return answer;
    };
    try {
      return await options.write({ edit, merged, latest, send });
    } catch (error) {
      if (!hasStatus(error, 412) || round === MAX_ROUNDS) throw error;
      return save(merged, round + 1);
    }
  }

  const controller = useSubmission(form, {
    ...options,
    submit: async (values) => {
      const message = await save(values).catch(async (error: unknown) => {
        // What a refusal speaks of may not be on screen yet.
        if (!hasStatus(error, 0) && !hasStatus(error, 401)) await reloadQueries();
        throw error;
      });
      if (!message) return;
      setRestored(undefined);
      await reloadQueries();
      options.onSaved?.();
      notify(message);
    },
  });

  const discardDraft = (): void => {
    keeper.reset(saved);
    setRestored(undefined);
  };
  return { ...controller, discardDraft, restored: restored !== undefined, conflictDialog };
}
