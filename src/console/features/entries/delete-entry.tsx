import { Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { hasStatus } from '../../api/http.js';
import { useContentTypes, useRead } from '../../api/queries.js';
import type { ContentType, Entry } from '../../api/types.js';
import { plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Callout } from '../../ui/callout.js';
import { AskButton, Confirmation } from '../../ui/confirm.js';
import { ErrorState, Loading } from '../../ui/states.js';
import { entryRoute, entryTitle, typeLabel } from './model.js';

const ACTION = 'Delete entry';

const EFFECTS = [
  ['restricted', 'danger', 'It can’t be deleted while these require it'],
  ['deleted', 'warning', 'These require it, and are deleted with it'],
  ['unlinked', 'info', 'These lose a link'],
  ['drafts', 'warning', 'These have an unpublished draft that links to it'],
] as const;

export type Dependent = Record<(typeof EFFECTS)[number][0], number> & {
  readonly schema_name: string;
};

interface DeleteProps {
  readonly type: ContentType;
  readonly entry: Entry;
  /** Leaves the entry's own page. Without it, this is a row's icon button. */
  readonly leave?: () => void;
}

export function DeleteEntryButton(props: DeleteProps): ReactNode {
  const iconLabel = props.leave ? undefined : `Delete ${entryTitle(props.type, props.entry)}`;
  return (
    <AskButton icon={Trash2} iconLabel={iconLabel} action={ACTION}>
      {(close) => <DeleteQuestion {...props} onClose={close} />}
    </AskButton>
  );
}

function DeleteQuestion(props: DeleteProps & { onClose: () => void }): ReactNode {
  const { type, entry, leave, onClose } = props;
  const { api } = useWorkspace();
  const path = entryRoute(type.name, entry.id);
  const [isSent, setSent] = useState(false);
  const dependents = useRead<{ data: readonly Dependent[] }>(`${path}/dependents`, {
    enabled: !isSent,
  });
  // An entry that is gone already has none.
  const rows = hasStatus(dependents.error, 404)
    ? []
    : dependents.isFetchedAfterMount
      ? dependents.data?.data
      : undefined;
  return (
    <Confirmation
      action={ACTION}
      consequence={
        <>
          <strong>{entryTitle(type, entry)}</strong>{' '}
          {type.with_soft_delete
            ? 'will go to the bin. Restoring it undoes the whole delete, links included.'
            : 'will be deleted for good, with its revisions.'}
        </>
      }
      blocked={!rows || rows.some(({ restricted }) => restricted > 0)}
      perform={() => {
        setSent(true);
        return api(path, { method: 'DELETE' });
      }}
      doneMessage="Entry deleted"
      leave={leave}
      onClose={onClose}
    >
      {rows && <Effects rows={rows} />}
      {!rows && (dependents.error ? <ErrorState query={dependents} /> : <Loading />)}
    </Confirmation>
  );
}

export function Effects({ rows }: { rows: readonly Dependent[] }): ReactNode {
  const types = useContentTypes().data;
  const labelOf = (name: string): string =>
    typeLabel(types?.find((type) => type.name === name) ?? { name, fields: [] });
  if (rows.length === 0) return <p className="muted">No other entry links to it.</p>;
  return EFFECTS.map(([effect, tone, title]) => {
    const totals = new Map<string, number>();
    for (const row of rows.filter((each) => each[effect] > 0)) {
      totals.set(row.schema_name, (totals.get(row.schema_name) ?? 0) + row[effect]);
    }
    const counts = [...totals].map(
      ([name, total]) => `${plural(total, 'entry', 'entries')} of ${labelOf(name)}`,
    );
    return (
      counts.length > 0 && (
        <Callout key={effect} tone={tone} title={title}>
          {counts.join(', ')}
        </Callout>
      )
    );
  });
}
