import { Trash2, Undo2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeError } from '../../../api/errors.js';
import { hasStatus, ifMatch, unlessNotFound } from '../../../api/http.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { useAction } from '../../../api/use-action.js';
import { Form } from '../../../forms/form.js';
import { useDraftForm } from '../../../forms/use-draft-form.js';
import { plural } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { ConfirmButton, Confirmation } from '../../../ui/confirm.js';
import { Dialog } from '../../../ui/dialog.js';
import { notify } from '../../../ui/toasts.js';
import { useControls } from '../controls.js';
import { EntryFields } from '../editing/entry-fields.js';
import { entriesRoute, entryRoute, entryTitle, typeLabel } from '../model.js';
import { inputAt, toData, toValues } from '../values.js';
import { useBinCount } from './list-view.js';

const ERASED_TOO = 'So are deleted entries that have no bin of their own and require';

interface BinProps {
  readonly type: ContentType;
  readonly entry: Entry;
}

export function EmptyBinButton({ type }: { type: ContentType }): ReactNode {
  const { api, can } = useWorkspace();
  const count = useBinCount(type);
  if (!can('admin') || count === 0) return null;
  return (
    <ConfirmButton
      icon={Trash2}
      action="Empty the bin"
      consequence={`The bin of ${typeLabel(type)} holds ${plural(count, 'entry', 'entries')}. Each is erased for good, with its revisions. ${ERASED_TOO} one of them.`}
      perform={() => api(`${entriesRoute(type.name)}/bin`, { method: 'DELETE' })}
      doneMessage="Bin emptied"
    />
  );
}

export function BinActions({ type, entry }: BinProps): ReactNode {
  const { api, can } = useWorkspace();
  const { undelete } = useControls(type, entry);
  const title = entryTitle(type, entry);
  const path = `${entryRoute(type.name, entry.id)}/erase`;
  return (
    <>
      {undelete && <RestoreButton type={type} entry={entry} />}
      {can('admin') && (
        <ConfirmButton
          icon={Trash2}
          iconLabel={`Erase ${title}`}
          action="Erase entry"
          consequence={
            <>
              <strong>{title}</strong> is erased for good, with its revisions. {ERASED_TOO} it.
            </>
          }
          perform={() => api(path, { method: 'DELETE', headers: ifMatch(entry.version) })}
          doneMessage="Entry erased"
        />
      )}
    </>
  );
}

interface UndeleteBody {
  readonly data?: Entry['data'];
  /** Leaves the entries that were deleted with this one in the bin. */
  readonly alone?: boolean;
}

/** Why a restore was refused: for some of the entry's own fields, or for another entry. */
type Obstacle = { readonly reason: string; readonly body: UndeleteBody } & (
  { readonly kind: 'fields'; readonly names: readonly string[] } | { readonly kind: 'other' }
);

function RestoreButton({ type, entry }: BinProps): ReactNode {
  const { api } = useWorkspace();
  const path = entryRoute(type.name, entry.id);
  const [obstacle, setObstacle] = useState<Obstacle>();

  /** If the user can remove what is in the way, this asks them to. */
  const undelete = async (body: UndeleteBody): Promise<void> => {
    try {
      await api(`${path}/undelete`, { method: 'PUT', body });
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      const reason = describeError(error);
      const named = error.fieldErrors.map(({ field }) => field);
      if (named.length > 0) {
        const earlier = obstacle?.kind === 'fields' ? obstacle.names : [];
        setObstacle({ kind: 'fields', reason, body, names: [...new Set([...earlier, ...named])] });
        if (body.data) throw error;
        return;
      }
      if (error.entry && error.entry.id !== entry.id && !body.alone) {
        setObstacle({ kind: 'other', reason, body });
        return;
      }
      // An attempt whose response was lost may have brought it back already.
      if (!(await api<Entry>(path).catch(unlessNotFound))) throw error;
    }
    notify('Entry restored');
  };
  const { run, pending } = useAction(undelete);
  const title = `Restore ${entryTitle(type, entry)}`;
  // A refusal may have put the next obstacle in this one's place.
  const close = (): void => setObstacle((now) => (now?.kind === obstacle?.kind ? undefined : now));
  return (
    <>
      <Button
        variant="ghost"
        icon={Undo2}
        aria-label={title}
        pending={pending}
        onClick={() => run({})}
      >
        Restore
      </Button>
      {obstacle?.kind === 'other' && (
        <Confirmation
          action="Restore only this one"
          consequence={`${obstacle.reason} The entries that were deleted with this one can stay in the bin.`}
          perform={() => undelete({ ...obstacle.body, alone: true })}
          onClose={close}
        />
      )}
      {obstacle?.kind === 'fields' && (
        <Dialog title={title} description={obstacle.reason} onClose={close}>
          <NewValuesForm
            type={{
              ...type,
              fields: type.fields.filter(({ name }) => obstacle.names.includes(name)),
            }}
            entry={entry}
            undelete={(data) => undelete({ ...obstacle.body, data })}
            onClose={close}
          />
        </Dialog>
      )}
    </>
  );
}

interface NewValuesFormProps extends BinProps {
  readonly undelete: (data: Entry['data']) => Promise<unknown>;
  readonly onClose: () => void;
}

/** Asks for values in place of those that no longer fit. `type` has only those fields. */
function NewValuesForm({ type, entry, undelete, onClose }: NewValuesFormProps): ReactNode {
  const controller = useDraftForm({
    name: `undelete.${entry.id}`,
    initial: toValues(type, entry.data),
    fieldFor: inputAt,
    save: (values) => undelete(toData(type, values)),
    onSaved: onClose,
  });
  return (
    <Form controller={controller} submitLabel="Restore entry" onCancel={onClose}>
      <EntryFields type={type} data={entry.data} />
    </Form>
  );
}
