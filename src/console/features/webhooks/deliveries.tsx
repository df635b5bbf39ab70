import { Inbox, Info, RotateCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { usePagedRead } from '../../api/queries.js';
import { useAction } from '../../api/use-action.js';
import { PATHS } from '../../app/paths.js';
import { humanize, plural } from '../../lib/format.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge, type Tone } from '../../ui/badge.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { CodeBlock } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Card } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { StateFilter } from '../../ui/state-filter';
import { REFRESH_MS, type Delivery, type Webhook } from './model.js';

const TONES: Record<Delivery['state'], Tone> = {
  pending: 'info',
  delivered: 'success',
  dead: 'danger',
};

const COLUMNS: Column<Delivery>[] = [
  { title: 'Event', cell: ({ event }) => <code>{event}</code> },
  {
    title: 'About',
    kind: 'text',
    cell: ({ schema, entry_id, media_id }) =>
      entry_id ? (
        <Link className="link" to={`${PATHS.entries}/${schema}/${entry_id}`}>
          {schema} …{entry_id.slice(-6)}
        </Link>
      ) : (
        `File …${media_id?.slice(-6)}`
      ),
  },
  { title: 'State', cell: ({ state }) => <Badge tone={TONES[state]}>{humanize(state)}</Badge> },
  { title: 'Attempts', kind: 'number', cell: ({ attempts }) => attempts },
  { title: 'Status', cell: ({ status_code }) => <StatusBadge status={status_code} /> },
  { title: 'Error', kind: 'text', share: 2, cell: ({ error }) => error },
  {
    title: 'Next attempt',
    cell: ({ next_attempt_at: next, attempts }) =>
      next && attempts > 0 && <RelativeTime time={next} />,
  },
  { title: 'Created', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
];

const countOf = (count: number): string => plural(count, 'delivery', 'deliveries');

/** Offers to send again, or to discard, all the deliveries that were given up on. */
export function DeadDeliveries({
  webhook: { id, enabled, health },
}: {
  webhook: Webhook;
}): ReactNode {
  const { api } = useWorkspace();
  const path = `/webhooks/${id}/deliveries`;
  const retry = useAction(async () => {
    const { count } = await api<{ count: number }>(`${path}/retry-dead`, { method: 'POST' });
    return `${countOf(count)} queued again`;
  });
  const actions = (
    <div className="row">
      {enabled && (
        <Button icon={RotateCw} pending={retry.pending} onClick={() => retry.run()}>
          Retry all
        </Button>
      )}
      <ConfirmButton
        icon={Trash2}
        action="Discard all"
        consequence="The subscriber never hears of these changes. This cannot be undone."
        perform={() => api(`${path}/discard-dead`, { method: 'POST' })}
        doneMessage="Dead deliveries discarded"
      />
    </div>
  );
  return (
    <Callout tone="danger" title={`${countOf(health.dead)} failed for good`} action={actions}>
      The subscriber has missed these changes.{!enabled && ' Enable it to send them again.'}
    </Callout>
  );
}

export function Deliveries({ webhook }: { webhook: Webhook }): ReactNode {
  const [params, setParams] = useSearchParams();
  const state = params.get('state') ?? undefined;
  const path = `/webhooks/${webhook.id}/deliveries`;
  const list = usePagedRead<Delivery>(path, {
    query: { state },
    // A later page is read again while one of its rows may still change.
    refreshEveryMs: (page) =>
      (!params.has('page') || !!page?.data.some((each) => each.state === 'pending')) && REFRESH_MS,
  });
  const actions: Column<Delivery> = {
    title: 'Actions',
    kind: 'actions',
    cell: (delivery) => (
      <>
        {webhook.enabled && delivery.attempts > 0 && (
          <Retry path={`${path}/${delivery.id}/retry`} />
        )}
        <DialogButton title="Delivery details" icon={Info}>
          {() => <Details delivery={delivery} />}
        </DialogButton>
      </>
    ),
  };
  const filter = (
    <StateFilter
      states={Object.keys(TONES)}
      value={state}
      onChange={(chosen) => setParams(chosen ? { state: chosen } : {})}
    />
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
        columns={[...COLUMNS, actions]}
        rowKey={({ id }) => id}
        empty={<EmptyState icon={Inbox} title={state ? `None is ${state}` : 'No deliveries yet'} />}
      />
    </Card>
  );
}

function Details({ delivery: { id, error } }: { delivery: Delivery }): ReactNode {
  return (
    <>
      <h3>ID</h3>
      <p className="muted">
        The receiver gets it as <code>webhook-id</code>.
      </p>
      <CodeBlock label="ID" text={id} />
      {error && (
        <>
          <h3>Last error</h3>
          <CodeBlock label="error" text={error} />
        </>
      )}
    </>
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
