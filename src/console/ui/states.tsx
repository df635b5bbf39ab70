import './states.css';
import { CloudAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeError } from '../api/errors.js';
import type { Query } from '../api/queries.js';
import { Button } from './button.js';
import { Callout } from './callout.js';

export function Loading(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

interface EmptyStateProps {
  readonly icon: LucideIcon;
  readonly title: string;
  readonly action?: ReactNode;
  readonly children?: ReactNode;
}

export function EmptyState({ icon: Icon, title, action, children }: EmptyStateProps): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {action && <div className="empty-action">{action}</div>}
    </div>
  );
}

function Retry({ query }: { query: Query<unknown> }): ReactNode {
  return <Button onClick={() => void query.refetch()}>Try again</Button>;
}

export function ErrorState({ query }: { query: Query<unknown> }): ReactNode {
  return (
    <div role="alert">
      <EmptyState
        icon={CloudAlert}
        title="This could not be loaded"
        action={<Retry query={query} />}
      >
        {describeError(query.error)}
      </EmptyState>
    </div>
  );
}

interface LoadedProps<Data> {
  readonly query: Query<Data>;
  /** Says nothing when a later read fails, as suits a form. */
  readonly keepOnError?: boolean;
  readonly children: (data: Data) => ReactNode;
}

/**
 * Shows a query's data, or that it is loading, or why it failed. What was loaded stays when a later
 * read fails, and with it any dialog that was opened from it.
 */
export function Loaded<Data>({ query, keepOnError, children }: LoadedProps<Data>): ReactNode {
  if (query.data === undefined) return query.error ? <ErrorState query={query} /> : <Loading />;
  return (
    <>
      {query.error && !keepOnError && (
        <Callout tone="warning" title="This may be out of date" action={<Retry query={query} />}>
          {describeError(query.error)}
        </Callout>
      )}
      {children(query.data)}
    </>
  );
}
