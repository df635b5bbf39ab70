import type { ReactNode } from 'react';
import type { Entry } from '../../api/types.js';
import { Badge } from '../../ui/badge.js';
import { isHidden } from './model.js';

/** Whether viewers see an entry, and what waits to be published. */
export function EntryStatus({ entry }: { entry: Entry }): ReactNode {
  const hidden = isHidden(entry);
  return (
    <span className="entry-status">
      <Badge tone={hidden ? 'warning' : 'success'}>{hidden ? 'Draft' : 'Published'}</Badge>
      {entry.has_draft && !hidden && <Badge tone="warning">Draft changes</Badge>}
      {entry.publish_at && <Badge tone="info">Scheduled</Badge>}
      {entry.publish_error && <Badge tone="danger">Schedule failed</Badge>}
    </span>
  );
}
