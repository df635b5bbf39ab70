import { Inbox, RotateCw } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { usePagedRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import { PATHS } from '../../app/paths.js';
import { humanize } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge, type Tone } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Card } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { REFRESH_MS, type Delivery, type Webhook } from './model.js';

const TONES: Record<Delivery['state'], Tone> = {
  pending: 'info',
  delivered: 'success',
  dead: 'danger',
};

const COLUMNS: Column<Delivery>[] = [
  { title: 'Event', cell: ({ id, event }) => <code title={id}>{event}</code> },
  {
    title: 'Entry',
    kind: 'text',
    cell: ({ schema, entry_id }) => (
      <Link className="link" to={`${PATHS.entries}/${schema}/${entry_id}`} title={entry_id}>
        {schema} …{entry_id.slice(-6)}
      </Link>
    ),
  },
  { title: 'State', cell: ({ state }) => <Badge tone={TONES[state]}>{humanize(state)}</Badge> },
  { title: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
  { title: 'Status', cell: ({ status_code }) => <StatusBadge status={status_code} /> },
  {
    title: 'Error',
    kind: 'text',
    share: 2,
    cell: ({ error }) => error && <span title={error}>{error}</span>,
  },
  {
    title: 'Next attempt',
    cell: ({ next_attempt_at: next, attempts }) =>
      next && attempts > 0 && <RelativeTime time={next} />,
  },
  { title: 'Created', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
];

export function Deliveries({ webhook }: { webhook: Webhook }): ReactNode {
  const [params, setParams] = useSearchParams();
  const state = params.get('state') ?? undefined;
  const path = `/webhooks/${webhook.id}/deliveries`;
  const list = usePagedRead<Delivery>(path, { query: { state }, refreshEveryMs: REFRESH_MS });
  const retry: Column<Delivery> = {
    title: 'Actions',
    kind: 'actions',
    cell: ({ id, attempts }) => attempts > 0 && <Retry path={`${path}/${id}/retry`} />,
  };
  const filter = (
    <div>
      <select
        className="input"
        aria-label="State"
        value={state ?? ''}
        onChange={({ target }) => setParams(target.value ? { state: target.value } : {})}
      >
        <option value="">All states</option>
        {Object.keys(TONES).map((name) => (
          <option key={name} value={name}>
            {humanize(name)}
          </option>
        ))}
      </select>
    </div>
  );
  return (
    <Card
      title="Deliveries"
      description="Newest first. Delivered ones are kept for a week."
      actions={filter}
    >
      <PagedTable
        label="Deliveries"
        {...list}
        columns={webhook.enabled ? [...COLUMNS, retry] : COLUMNS}
        rowKey={({ id }) => id}
        empty={<EmptyState icon={Inbox} title={state ? `None is ${state}` : 'No deliveries yet'} />}
      />
    </Card>
  );
}

function Retry({ path }: { path: string }): ReactNode {
  const { api } = useWorkspace();
  const { run, pending } = useAction(async () => {
    await api(path, { method: 'POST' });
    return 'It is being sent again';
  });
  return (
    <Button variant="ghost" icon={RotateCw} pending={pending} onClick={() => run()}>
      Retry
    </Button>
  );
}
