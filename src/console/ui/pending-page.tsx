import type { ReactNode } from 'react';
import type { Query } from '../api/queries.js';
import { Card, Page } from './page.js';
import { ErrorState, Loading } from './states.js';

/** Stands in for a page whose very heading depends on `query`. */
export function PendingPage({ title, query }: { title: string; query: Query<unknown> }): ReactNode {
  return (
    <Page title={title}>
      <Card>{query.error ? <ErrorState query={query} /> : <Loading />}</Card>
    </Page>
  );
}
