import { useState, type ReactNode } from 'react';
import { useRead } from '../../../api/queries.js';
import type { ContentType, Entry } from '../../../api/types.js';
import { Pager } from '../../../ui/pager.js';
import { Loaded } from '../../../ui/states.js';
import { LinkedEntry } from './linked-entry.js';

const PAGE_SIZE = 20;

/** The entries of `type` on the other side of a relation. */
export function LinkingEntries({ type, route }: { type: ContentType; route: string }): ReactNode {
  const [offset, goTo] = useState(0);
  const query = useRead<{ data: Entry[]; total: number }>(route, {
    query: { limit: PAGE_SIZE, offset },
    paged: true,
  });
  return (
    <Loaded query={query}>
      {({ data: entries, total }) => (
        <>
          <span className="links">
            {total === 0 && <span className="muted">None</span>}
            {entries.map((entry) => (
              <LinkedEntry key={entry.id} type={type} id={entry.id} known={entry} />
            ))}
          </span>
          {total > PAGE_SIZE && (
            <Pager
              paging={{ limit: PAGE_SIZE, offset, goTo }}
              shown={entries.length}
              total={total}
            />
          )}
        </>
      )}
    </Loaded>
  );
}
