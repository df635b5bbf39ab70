import { History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useRead, type Query } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { useAction } from '../../../api/use-action.js';
import { labelOf } from '../../../field-types/field-type.js';
import { asText, formatDateTime, humanize } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { Dialog } from '../../../ui/dialog.js';
import { Facts } from '../../../ui/page.js';
import { useQuestion } from '../../../ui/question.js';
import { Loaded } from '../../../ui/states.js';
import { notify } from '../../../ui/toasts.js';
import { useControls } from '../controls.js';
import { isHidden } from '../model.js';
import { inputName, leftoversOf, storedFields, toValues, type EntryValues } from '../values.js';
import { FieldChanges } from './field-value.js';
import { differences } from './merge-entries.js';
import type { EntryForm } from './use-entry-form.js';
import { withoutFallbacks, writeAsRead, type WorkingCopy } from './working-copy.js';

export interface Revision extends Pick<Entry, 'id' | 'data' | 'created_at' | 'fallback_fields'> {
  /** The entry before an update or an increment, or a draft that was replaced or discarded. */
  readonly kind: 'update' | 'increment' | 'draft';
  readonly changed_fields: readonly string[] | null;
  /** Who replaced this version. */
  readonly author: string | null;
  readonly author_id: string | null;
  /** Who had saved it, if it is a draft. */
  readonly saved_by: string | null;
  readonly saved_by_id: string | null;
}

interface FullRevision extends Revision {
  readonly links: Readonly<Record<string, readonly string[]>>;
  readonly incremented_fields: readonly string[];
}

export interface RevisionProps {
  readonly copy: WorkingCopy;
  readonly form: EntryForm;
}

export const useFullRevision = ({ path, locale }: WorkingCopy, id?: string): Query<FullRevision> =>
  useRead(`${path}/revisions/${id}`, { query: { locale }, enabled: id !== undefined });

export const valuesIn = (
  type: ContentType,
  { data, links, fallback_fields }: FullRevision,
): EntryValues => toValues(type, { ...withoutFallbacks(data, fallback_fields), ...links });

export function RevisionDrawer(
  props: RevisionProps & { revision: Revision; onClose: () => void },
): ReactNode {
  const { id, kind, saved_by, created_at } = props.revision;
  const subject = kind === 'draft' ? `The draft of ${saved_by}` : 'The entry';
  return (
    <Dialog
      kind="drawer"
      title="Revision"
      description={`${subject} as it was until ${formatDateTime(created_at)}. Text that differs from today's is marked.`}
      onClose={props.onClose}
    >
      <Loaded query={useFullRevision(props.copy, id)}>
        {(revision) => (
          <>
            <Facts facts={factsOf(props.copy, revision)} />
            <Restore {...props} revision={revision} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Restore(
  props: RevisionProps & { revision: FullRevision; onClose: () => void },
): ReactNode {
  const { copy, form, revision, onClose } = props;
  const { type, entry, draft, data } = copy;
  const { api } = useWorkspace();
  const may = useControls(type, entry);
  const { ask, dialog } = useQuestion();
  const [picked, setPicked] = useState<ReadonlyMap<string, boolean>>(new Map());
  const isDraft = revision.kind === 'draft';
  const wasCounted = (name: string): boolean => revision.incremented_fields.includes(name);
  const isChosen = (name: string): boolean =>
    picked.get(name) ?? (isDraft ? !!revision.changed_fields?.includes(name) : !wasCounted(name));
  const changed = differences(type, valuesIn(type, revision), toValues(type, data));
  const fields = changed.map(({ name }) => name).filter(isChosen);
  // Restored into the live entry, the values would be hidden under those of its draft.
  const as_draft = isDraft || draft !== undefined || (!may.publish && !isHidden(entry));

  const restore = useAction(
    async () => {
      const body = { fields, as_draft };
      await writeAsRead(api, copy, `/revisions/${revision.id}/restore`, { method: 'PUT', body });
      form.unsaved.discard();
    },
    {
      onDone: () => {
        onClose();
        notify('Revision restored');
      },
    },
  );
  const askAndRestore = async (): Promise<void> => {
    const question = {
      title: 'Discard your unsaved changes?',
      description: 'Restoring a revision replaces what is in the form.',
      decline: 'Keep editing',
      choices: { restore: 'Discard and restore' },
      destructive: true,
    };
    if (!form.unsaved.exists() || (await ask(question))) restore.run();
  };

  if (changed.length === 0) return <p className="muted">The entry reads the same today.</p>;
  return (
    <>
      <fieldset className="choices">
        <legend>Fields to restore</legend>
        {changed.map(({ name, ...field }) => (
          <label key={name} className="choice">
            <input
              type="checkbox"
              checked={isChosen(name)}
              onChange={({ target }) => setPicked(new Map(picked).set(name, target.checked))}
            />
            <span>
              {labelOf({ name, ...field })}
              {wasCounted(name) && (
                <small>It has been counted up or down since. Restoring it undoes that.</small>
              )}
            </span>
          </label>
        ))}
      </fieldset>
      {entry.publish_at && (
        <Callout tone="warning" title={`Scheduled for ${formatDateTime(entry.publish_at)}`}>
          The schedule stays, and publishes what you restore.
        </Callout>
      )}
      <div>
        <Button
          variant="primary"
          icon={History}
          pending={restore.pending}
          disabled={fields.length === 0 || !may.edit}
          onClick={() => void askAndRestore()}
        >
          Restore this revision
        </Button>
      </div>
      <p className="muted">
        {as_draft ? 'It goes into the draft. ' : !isHidden(entry) && 'Viewers see it at once. '}
        The present version is kept as a revision too.
      </p>
      {dialog}
    </>
  );
}

function factsOf(
  { type, data, locale }: WorkingCopy,
  revision: FullRevision,
): [string, ReactNode][] {
  const [today, then] = [toValues(type, data), valuesIn(type, revision)];
  const fields = storedFields(type.fields).map((field): [string, ReactNode] => {
    const key = inputName(field.name);
    return [
      labelOf(field),
      <FieldChanges key={key} field={field} then={then[key] ?? ''} today={today[key] ?? ''} />,
    ];
  });
  if (locale) return fields;
  const leftovers = leftoversOf(type, revision.data).map(([name, value]): [string, ReactNode] => [
    `${humanize(name)} (removed)`,
    asText(value),
  ]);
  return [...fields, ...leftovers];
}
