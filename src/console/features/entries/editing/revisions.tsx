import { useState, type ReactNode } from 'react';
import { useRead } from '../../../api/queries.js';
import { formatDateTime } from '../../../lib/format.js';
import { Button } from '../../../ui/button.js';
import { Card } from '../../../ui/page.js';
import { Pager } from '../../../ui/pager.js';
import { Loaded } from '../../../ui/states.js';
import { RevisionDrawer, type RestoreProps, type Revision } from './revision-drawer.js';

const PAGE_SIZE = 10;

export function Revisions(props: RestoreProps): ReactNode {
  const [offset, goTo] = useState(0);
  const [open, setOpen] = useState<Revision>();
  const revisions = useRead<readonly Revision[]>(`${props.copy.path}/revisions`, {
    query: { limit: PAGE_SIZE, offset },
    paged: true,
  });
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
