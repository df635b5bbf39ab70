import './states.css';
import { CloudAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeError } from '../api/http.js';
import type { Query } from '../api/queries.js';
import { Button } from './button.js';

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

export function ErrorState({ query }: { query: Query<unknown> }): ReactNode {
  const retry = <Button onClick={() => void query.refetch()}>Try again</Button>;
  return (
    <div role="alert">
      <EmptyState icon={CloudAlert} title="This could not be loaded" action={retry}>
        {describeError(query.error)}
      </EmptyState>
    </div>
  );
}

interface LoadedProps<Data> {
  readonly query: Query<Data>;
  /** Keeps what was loaded when a later read fails, as a form must. */
  readonly keepOnError?: boolean;
  readonly children: (data: Data) => ReactNode;
}

/** Shows a query's data, or that it is loading, or why it failed. */
export function Loaded<Data>({ query, keepOnError, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined && (keepOnError || !query.error)) return children(query.data);
  return query.error ? <ErrorState query={query} /> : <Loading />;
}
