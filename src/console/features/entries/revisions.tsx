import { History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import type { Entry } from '../../api/types.js';
import { useAction } from '../../api/use-action.js';
import { asText, formatDateTime, humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Dialog } from '../../ui/dialog.js';
import { Card, Facts } from '../../ui/page.js';
import { Pager } from '../../ui/pager.js';
import { Loaded } from '../../ui/states.js';

const PAGE_SIZE = 10;

type Revision = Pick<Entry, 'id' | 'data' | 'created_at'>;

export function Revisions({ path }: { path: string }): ReactNode {
  const [offset, goTo] = useState(0);
  const [open, setOpen] = useState<Revision>();
  const revisions = useRead<readonly Revision[]>(`${path}/revisions`, {
    query: { limit: PAGE_SIZE, offset },
    paged: true,
  });
  return (
    <Card title="Revisions">
      <Loaded query={revisions}>
        {(rows) => (
          <>
            {rows.length === 0 && offset === 0 && (
              <p className="card-body muted">Each save keeps the version that it replaces here.</p>
            )}
            <ul className="card-list">
              {rows.map((revision) => (
                <li key={revision.id}>
                  {formatDateTime(revision.created_at)}
                  <Button variant="ghost" onClick={() => setOpen(revision)}>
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
      {open && <RevisionDrawer path={path} revision={open} onClose={() => setOpen(undefined)} />}
    </Card>
  );
}

function RevisionDrawer(props: {
  path: string;
  revision: Revision;
  onClose: () => void;
}): ReactNode {
  const { path, revision, onClose } = props;
  const { api } = useWorkspace();
  const restore = useAction(async () => {
    await api(`${path}/revisions/${revision.id}/restore`, { method: 'PUT' });
    onClose();
    return 'Revision restored';
  });
  const fields = Object.entries(revision.data).filter(([name]) => name !== '_status');
  return (
    <Dialog
      kind="drawer"
      title="Revision"
      description={`The entry as it was until ${formatDateTime(revision.created_at)}. Restoring it keeps the current version as a revision too.`}
      onClose={onClose}
    >
      <Facts facts={fields.map(([name, value]) => [humanize(name), asText(value) || '–'])} />
      <div>
        <Button
          variant="primary"
          icon={History}
          pending={restore.pending}
          onClick={() => restore.run()}
        >
          Restore this revision
        </Button>
      </div>
    </Dialog>
  );
}
