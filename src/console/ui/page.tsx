import './page.css';
import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import { useEffect, useId, type ReactNode } from 'react';
import { Link } from 'react-router';

/** A section's name, or a page to go back to. */
export type Crumb = string | { readonly label: string; readonly to: string };

interface PageProps {
  readonly title: string;
  readonly trail?: readonly Crumb[];
  readonly description?: ReactNode;
  readonly actions?: ReactNode;
  readonly narrow?: boolean;
  readonly wide?: boolean;
  readonly children: ReactNode;
}

export function useDocumentTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Onceward`;
  }, [title]);
}

export function Page(props: PageProps): ReactNode {
  const { title, trail = [], description, actions, narrow, wide, children } = props;
  useDocumentTitle(title);
  return (
    <div className={clsx('page stack', narrow && 'page-narrow', wide && 'page-wide')}>
      <header className="page-header">
        <div>
          <ol className="trail" aria-label="Breadcrumb">
            {trail.map((crumb, index) => (
              <li key={index}>
                {index > 0 && <ChevronRight />}
                {typeof crumb === 'string' ? crumb : <Link to={crumb.to}>{crumb.label}</Link>}
              </li>
            ))}
          </ol>
          <h1>{title}</h1>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface CardProps {
  readonly title?: string;
  readonly description?: ReactNode;
  readonly actions?: ReactNode;
  /** Tables and lists run to the card's edges; everything else wants padding. */
  readonly padded?: boolean;
  readonly children: ReactNode;
}

export function Card({ title, description, actions, padded, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={title && id}>
      {title && (
        <div className="card-header">
          <div>
            <h2 id={id}>{title}</h2>
            {description && <p>{description}</p>}
          </div>
          {actions}
        </div>
      )}
      {padded ? <div className="card-body stack">{children}</div> : children}
    </section>
  );
}

/** Labelled values, in two columns. */
export function Facts({ facts }: { facts: readonly (readonly [string, ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(([label, value], index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd className="verbatim">{value}</dd>
        </div>
      ))}
    </dl>
  );
}
