import { Eraser } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import type { Schemas } from '../../api/types.js';
import { formatCount } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { TurnedOff } from '../../ui/turned-off.js';
import { CachedTypes } from './cached-types.js';

const REFRESH_MS = 5000;

type Stats = Schemas['CacheStatsDto'];

export default function CachePage(): ReactNode {
  const { api } = useWorkspace();
  const stats = useRead<Stats>('/cache/stats', { refreshEveryMs: (data) => !!data && REFRESH_MS });
  const isOff = hasStatus(stats.error, 404);
  const flush = (
    <ConfirmButton
      icon={Eraser}
      action="Flush cache"
      consequence="The next read of each URL comes from the database. No content is lost."
      perform={() => api('/cache/flush', { method: 'POST', repeatable: true })}
      doneMessage="Cache flushed"
    />
  );
  return (
    <Page
      title="Cache"
      trail={['Insight', 'Observability']}
      description="Reads with no sign-in are kept until a write outdates them."
      actions={!isOff && flush}
    >
      {isOff ? (
        <TurnedOff title="The cache is turned off" feature="cache" />
      ) : (
        <>
          <Card title="Use" description="By this tenant, since this replica started." padded>
            <Loaded query={stats}>{(data) => <Use stats={data} />}</Loaded>
          </Card>
          <CachedTypes />
        </>
      )}
    </Page>
  );
}

function Use({ stats: { hits, misses, entries, evictions } }: { stats: Stats }): ReactNode {
  const reads = hits + misses;
  return (
    <Facts
      facts={[
        ['Hit rate', reads === 0 ? 'No reads yet' : `${Math.floor((100 * hits) / reads)}%`],
        ['Hits', formatCount(hits)],
        ['Misses', formatCount(misses)],
        ['Cached answers', formatCount(entries)],
        ['Evictions', formatCount(evictions)],
      ]}
    />
  );
}
