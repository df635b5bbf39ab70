import './idempotency.css';
import { PowerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError, hasStatus } from '../../api/http.js';
import { useRead, type Query } from '../../api/queries.js';
import { Card, Page } from '../../ui/page.js';
import { EmptyState, Loaded } from '../../ui/states.js';
import { ActivityCard } from './activity-card.js';
import { KeyCounts } from './key-counts.js';
import { KeyDrawer } from './key-drawer.js';
import { KeyList } from './key-list.js';
import { REFRESH_MS, type Stats } from './model.js';
import { StoreStatus, UnreachableStore } from './store-status.js';

export default function IdempotencyPage(): ReactNode {
  const stats = useRead<Stats>('/idempotency/stats', { refreshEveryMs: REFRESH_MS });
  const live = stats.isSuccess && <span className="live">Updates every {REFRESH_MS / 1000} s</span>;
  return (
    <Page title="Idempotency" trail={['Insight', 'Observability']} actions={live}>
      <Overview stats={stats} />
    </Page>
  );
}

function Overview({ stats }: { stats: Query<Stats> }): ReactNode {
  if (hasStatus(stats.error, 404)) {
    return (
      <Card>
        <EmptyState icon={PowerOff} title="Idempotency is turned off">
          Keys are ignored, so a retried write runs again. To turn it on, add{' '}
          <code>idempotency</code> to <code>LYEVE_PLUGINS</code> and restart the server.
        </EmptyState>
      </Card>
    );
  }
  if (isStoreAway(stats.error)) {
    return (
      <>
        <UnreachableStore />
        <ActivityCard />
      </>
    );
  }
  return (
    <Loaded query={stats}>
      {(data) => (
        <>
          <StoreStatus backend={data.backend} />
          <div className="overview">
            <KeyCounts stats={data} />
            <ActivityCard />
          </div>
          <KeyList />
          <KeyDrawer />
        </>
      )}
    </Loaded>
  );
}

const isStoreAway = (error: unknown): boolean =>
  error instanceof ApiError && error.headers.get('Idempotency-Error') === 'store_unavailable';
