import { useMutation } from '@tanstack/react-query';
import { Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { describeError, hasStatus, unlessNotFound } from '../../api/http.js';
import { reloadQueries, useContentTypes, useRead } from '../../api/queries.js';
import type { ContentType, Entry } from '../../api/types.js';
import { plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, IconButton } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { Dialog } from '../../ui/dialog.js';
import { ErrorState, Loading } from '../../ui/states.js';
import { notify } from '../../ui/toasts.js';
import { entryRoute, entryTitle, typeLabel } from './model.js';

const EFFECTS = [
  ['restricted', 'danger', 'It can’t be deleted while these require it'],
  ['deleted', 'warning', 'These require it, and are deleted with it'],
  ['unlinked', 'info', 'These lose a link'],
] as const;

type Dependent = Record<(typeof EFFECTS)[number][0], number> & { readonly schema_name: string };

interface DeleteProps {
  readonly type: ContentType;
  readonly entry: Entry;
  /** Leaves the entry's own page. Without it, this is a row's icon button. */
  readonly leave?: () => void;
}

export function DeleteEntryButton(props: DeleteProps): ReactNode {
  const [asking, setAsking] = useState(false);
  const opener = {
    icon: Trash2,
    'aria-haspopup': 'dialog',
    onClick: () => setAsking(true),
  } as const;
  return (
    <>
      {props.leave ? (
        <Button {...opener}>Delete entry</Button>
      ) : (
        <IconButton label={`Delete ${entryTitle(props.type, props.entry)}`} {...opener} />
      )}
      {asking && <DeleteDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}

function DeleteDialog({
  type,
  entry,
  leave,
  onClose,
}: DeleteProps & { onClose: () => void }): ReactNode {
  const { api } = useWorkspace();
  const path = entryRoute(type.name, entry.id);
  const { mutate, isPending, isIdle, error } = useMutation({
    mutationFn: () => api(path, { method: 'DELETE' }).catch(unlessNotFound),
    onSuccess: async () => {
      // At once, or the page would ask again for what has just been deleted.
      flushSync(() => (leave ?? onClose)());
      await reloadQueries();
      notify('Entry deleted');
    },
  });
  const dependents = useRead<{ data: readonly Dependent[] }>(`${path}/dependents`, {
    enabled: isIdle,
  });
  // An entry that is gone already has none.
  const rows = hasStatus(dependents.error, 404)
    ? []
    : dependents.isFetchedAfterMount
      ? dependents.data?.data
      : undefined;
  return (
    <Dialog
      kind="alert"
      title="Delete entry?"
      description={
        <>
          <strong>{entryTitle(type, entry)}</strong>{' '}
          {type.with_soft_delete
            ? 'will go to the bin, where it can be restored.'
            : 'will be deleted for good, with its revisions.'}
        </>
      }
      onClose={onClose}
    >
      {rows && <Effects rows={rows} />}
      {!rows && (dependents.error ? <ErrorState query={dependents} /> : <Loading />)}
      {error && <Callout tone="danger" title={describeError(error)} />}
      <div className="dialog-actions">
        <Button onClick={onClose}>Cancel</Button>
        <Button
          variant="danger"
          pending={isPending}
          disabled={!rows || rows.some(({ restricted }) => restricted > 0)}
          onClick={() => mutate()}
        >
          Delete entry
        </Button>
      </div>
    </Dialog>
  );
}

function Effects({ rows }: { rows: readonly Dependent[] }): ReactNode {
  const types = useContentTypes().data;
  const labelOf = (name: string): string =>
    typeLabel(types?.find((type) => type.name === name) ?? { name, fields: [] });
  if (rows.length === 0) return <p className="muted">No other entry links to it.</p>;
  return EFFECTS.map(([effect, tone, title]) => {
    const counts = rows
      .filter((row) => row[effect] > 0)
      .map((row) => `${plural(row[effect], 'entry', 'entries')} of ${labelOf(row.schema_name)}`);
    return (
      counts.length > 0 && (
        <Callout key={effect} tone={tone} title={title}>
          {counts.join(', ')}
        </Callout>
      )
    );
  });
}
