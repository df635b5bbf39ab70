import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import { humanize } from '../../lib/format.js';
import type { Backend } from './model.js';

const ICONS = { success: ShieldCheck, warning: ShieldAlert, danger: ShieldX };

export function StoreStatus({ backend }: { backend: Backend }): ReactNode {
  if (backend.degraded) {
    return (
      <Verdict tone="warning" title="The store is degraded" backend={backend}>
        The configured Redis could not be used at start, so this instance keeps keys in its own
        memory. Receipts in the database still stop a write from committing twice.{' '}
        <strong>
          Start Redis or correct <code>REDIS_URL</code>, then restart this server.
        </strong>
      </Verdict>
    );
  }
  return (
    <Verdict tone="success" title="Retries are safe" backend={backend}>
      {backend.shared ? (
        'Every instance sees the same keys, so a repeated request gets its first answer.'
      ) : (
        <>
          A repeated request gets its first answer. The keys listed here are this instance’s alone;
          set <code>REDIS_URL</code> to share them.
        </>
      )}
    </Verdict>
  );
}

export function UnreachableStore({ backend }: { backend: Backend | undefined }): ReactNode {
  const server = backend?.backend === 'database' ? 'PostgreSQL' : 'Redis';
  return (
    <Verdict tone="danger" title="The store is unreachable" backend={backend}>
      Requests with a key are refused with 503 and nothing runs, so clients can retry later.{' '}
      <strong>Check that {server} is running and that this server can reach it.</strong> Service
      returns by itself, without a restart.
    </Verdict>
  );
}

interface VerdictProps {
  readonly tone: keyof typeof ICONS;
  readonly title: string;
  readonly backend: Backend | undefined;
  readonly children: ReactNode;
}

function Verdict({ tone, title, backend, children }: VerdictProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <section className={`card verdict tone-${tone}`} aria-label="Store">
      <div className="verdict-summary" role={tone === 'success' ? 'status' : 'alert'}>
        <span className="verdict-icon">
          <Icon />
        </span>
        <div>
          <h2>{title}</h2>
          <p>{children}</p>
        </div>
      </div>
      {backend && (
        <dl>
          <div>
            <dt>Store</dt>
            <dd>{humanize(backend.backend)}</dd>
          </div>
          <div>
            <dt>Shared</dt>
            <dd>{backend.shared ? 'Yes' : 'No'}</dd>
          </div>
          <div>
            <dt>Why, at start</dt>
            <dd>{backend.reason}</dd>
          </div>
        </dl>
      )}
    </section>
  );
}
