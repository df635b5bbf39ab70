import { ShieldAlert, ShieldCheck, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import { humanize } from '../../lib/format.js';
import type { Backend, Coverage } from './model.js';

const ICONS = { success: ShieldCheck, warning: ShieldAlert, danger: ShieldX };

const WRITE_METHODS = ['POST', 'PUT', 'PATCH', 'DELETE'];
const LIST = new Intl.ListFormat('en');

export function StoreStatus(props: { backend: Backend; coverage: Coverage }): ReactNode {
  const { backend, coverage } = props;
  const facts = { backend, coverage };
  if (coverage.risks.length > 0) {
    return (
      <Verdict tone="danger" title="Retries can make duplicates" {...facts}>
        {coverage.risks.map(({ key, warning }) => (
          <span key={key}>
            {warning}{' '}
            <strong>
              Change <code>{key}</code>.
            </strong>{' '}
          </span>
        ))}
        {backend.degraded && 'The store is degraded, too.'}
      </Verdict>
    );
  }
  if (backend.degraded) {
    return (
      <Verdict tone="warning" title="The store is degraded" {...facts}>
        The configured Redis could not be used at start, so this instance keeps keys in its own
        memory. Receipts in the database still stop a write from committing twice.{' '}
        <strong>
          Start Redis or correct <code>REDIS_URL</code>, then restart this server.
        </strong>
      </Verdict>
    );
  }
  return (
    <Verdict tone="success" title="Retries are safe" {...facts}>
      A {coverage.methods.join(' or ')} that is repeated with its key gets its first answer.
      Receipts in the database do the same if the store loses the key.{' '}
      {!backend.shared && (
        <>
          The keys listed here are this instance’s alone; set <code>REDIS_URL</code> to share them.
        </>
      )}
    </Verdict>
  );
}

function factsOf({ methods, data_ttl, auto_generate }: Coverage): [string, string][] {
  const sender = auto_generate ? 'with a key, or with the same path and body' : 'with a key';
  const uncovered = [
    ...WRITE_METHODS.filter((method) => !methods.includes(method)),
    ...(auto_generate ? [] : ['writes with no key']),
    `retries after ${data_ttl}`,
  ];
  return [
    ['Covered', `${LIST.format(methods)} ${sender}, for ${data_ttl}`],
    ['Not covered', humanize(LIST.format(uncovered))],
  ];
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
  readonly coverage?: Coverage;
  readonly children: ReactNode;
}

function Verdict({ tone, title, backend, coverage, children }: VerdictProps): ReactNode {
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
      {coverage && <VerdictFacts facts={factsOf(coverage)} />}
      {backend && (
        <VerdictFacts
          facts={[
            ['Store', humanize(backend.backend)],
            ['Shared', backend.shared ? 'Yes' : 'No'],
            ['Why, at start', backend.reason],
          ]}
        />
      )}
    </section>
  );
}

function VerdictFacts({ facts }: { facts: [string, string][] }): ReactNode {
  return (
    <dl>
      {facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
