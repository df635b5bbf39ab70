import { useState, type ReactNode } from 'react';
import { useRead, type Query } from '../../../api/queries.js';
import { labelOf } from '../../../field-types/field-type.js';
import { formatDateTime } from '../../../lib/format.js';
import { browserStorage } from '../../../lib/storage.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Button } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { Card } from '../../../ui/page.js';
import { Pager } from '../../../ui/pager.js';
import { Loaded } from '../../../ui/states.js';
import { toValues } from '../values.js';
import { differences } from './merge-entries.js';
import {
  RevisionDrawer,
  useFullRevision,
  valuesIn,
  type Revision,
  type RevisionProps,
} from './revision-drawer.js';
import type { WorkingCopy } from './working-copy.js';

const PAGE_SIZE = 10;

const DISMISSED = 'dismissed-revisions';
const MAX_DISMISSED = 100;

/** The list is read again whenever the entry has a new version, whoever wrote it. */
function useRevisions(
  { path, entry, locale }: WorkingCopy,
  offset: number,
): Query<readonly Revision[]> {
  const query = { limit: PAGE_SIZE, offset, locale };
  return useRead(`${path}/revisions`, { query, version: entry.version, paged: true });
}

/** Tells this user that a colleague has overwritten or discarded text that they had saved as a draft. */
export function ReplacedDraftNotice(props: RevisionProps): ReactNode {
  const { type, data } = props.copy;
  const { user } = useWorkspace();
  const [isOpen, setOpen] = useState(false);
  const [dismissed, setDismissed] = useState(
    () => (browserStorage.read(DISMISSED) ?? []) as string[],
  );
  const rows = useRevisions(props.copy, 0).data ?? [];
  const at = rows.findIndex((row) => row.saved_by_id === user.id && row.author_id !== user.id);
  const mine = useFullRevision(props.copy, rows[at]?.id).data;
  if (!mine || dismissed.includes(mine.id)) return null;

  // Text that a later version still held was kept by the colleague, and changed only afterwards.
  const later = [data, ...rows.slice(0, at).map((row) => row.data)].map((each) =>
    differences(type, valuesIn(type, mine), toValues(type, each)),
  );
  const lost = type.fields.filter(
    (field) =>
      mine.changed_fields?.includes(field.name) && later.every((each) => each.includes(field)),
  );
  if (lost.length === 0) return null;

  const dismiss = (): void => {
    const ids = [mine.id, ...dismissed].slice(0, MAX_DISMISSED);
    browserStorage.write(DISMISSED, ids);
    setDismissed(ids);
  };
  const actions = (
    <div className="row">
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)}>
        View your draft
      </Button>
      <Button onClick={dismiss}>Dismiss</Button>
    </div>
  );
  return (
    <>
      <Callout tone="warning" title={`${mine.author} replaced your draft`} action={actions}>
        What you saved in {lost.map(labelOf).join(', ')} is no longer there. It is kept as a
        revision, and can be restored.
      </Callout>
      {isOpen && <RevisionDrawer {...props} revision={mine} onClose={() => setOpen(false)} />}
    </>
  );
}

export function Revisions(props: RevisionProps): ReactNode {
  const [offset, goTo] = useState(0);
  const [open, setOpen] = useState<Revision>();
  const revisions = useRevisions(props.copy, offset);
  return (
    <Card title="Revisions">
      <Loaded query={revisions}>
        {(rows) => (
          <>
            {rows.length === 0 && offset === 0 && (
              <p className="card-body muted">
                Each change to the entry keeps the version that it replaces here.
              </p>
            )}
            <ul className="card-list entry-revisions">
              {rows.map((revision) => (
                <li key={revision.id}>
                  <div>
                    {formatDateTime(revision.created_at)}
                    {revision.saved_by && (
                      <small className="muted truncate">Draft of {revision.saved_by}</small>
                    )}
                    {revision.author && (
                      <small className="muted truncate">Changed by {revision.author}</small>
                    )}
                  </div>
                  <Button variant="ghost" aria-haspopup="dialog" onClick={() => setOpen(revision)}>
                    View
                  </Button>
                </li>
              ))}
            </ul>
            {(offset > 0 || rows.length === PAGE_SIZE) && (
              <Pager paging={{ limit: PAGE_SIZE, offset, goTo }} shown={rows.length} />
            )}
          </>
        )}
      </Loaded>
      {open && <RevisionDrawer {...props} revision={open} onClose={() => setOpen(undefined)} />}
    </Card>
  );
}
