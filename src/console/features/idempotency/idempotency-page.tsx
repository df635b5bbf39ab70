import './idempotency.css';
import { PowerOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Card, Page } from '../../ui/page.js';
import { EmptyState, ErrorState, Loaded } from '../../ui/states.js';
import { ActivityCard } from './activity-card.js';
import { KeyCounts } from './key-counts.js';
import { KeyDrawer } from './key-drawer.js';
import { KeyList } from './key-list.js';
import { REFRESH_MS } from './model.js';
import { StoreStatus, UnreachableStore } from './store-status.js';
import { useStoreState, type StoreState } from './use-store-state.js';

export default function IdempotencyPage(): ReactNode {
  const store = useStoreState();
  const live = store.isSuccess && store.data.kind === 'answering' && (
    <span className="live">Updates every {REFRESH_MS / 1000} s</span>
  );
  return (
    <Page title="Idempotency" trail={['Insight', 'Observability']} actions={live}>
      {/* A verdict that can't be checked is withdrawn. */}
      {store.error ? (
        <ErrorState query={store} />
      ) : (
        <Loaded query={store}>{(state) => <Overview state={state} />}</Loaded>
      )}
      {store.data && store.data.kind !== 'off' && <KeyDrawer />}
    </Page>
  );
}

function Overview({ state }: { state: StoreState }): ReactNode {
  switch (state.kind) {
    case 'answering':
      return (
        <>
          <StoreStatus backend={state.stats.backend} coverage={state.coverage} />
          <div className="overview">
            <KeyCounts stats={state.stats} />
            <ActivityCard />
          </div>
          <KeyList incomplete={state.coverage.unlisted_keys} />
        </>
      );
    case 'unreachable':
      return (
        <>
          <UnreachableStore backend={state.backend} />
          <ActivityCard />
        </>
      );
    case 'off':
      return (
        <Card>
          <EmptyState icon={PowerOff} title="Idempotency is turned off">
            Keys are ignored, so a retried write runs again. To turn it on, add{' '}
            <code>idempotency</code> to <code>LYEVE_PLUGINS</code> and restart the server.
          </EmptyState>
        </Card>
      );
  }
}
