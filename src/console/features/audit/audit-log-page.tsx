import { Funnel, PowerOff, ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { hasStatus } from '../../api/http.js';
import { useCallerNames, usePagedRead } from '../../api/queries.js';
import { formatDateTime } from '../../lib/format.js';
import { Caller } from '../../ui/caller.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { SearchForm } from '../../ui/search-form.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';

interface AuditRow {
  readonly id: string;
  readonly user_id: string;
  readonly action: string;
  readonly resource_id: string;
  readonly created_at: string;
}

export default function AuditLogPage(): ReactNode {
  const [params, setParams] = useSearchParams();
  const action = params.get('action') ?? '';
  const list = usePagedRead<AuditRow>('/audit-log', { query: { action: action || undefined } });
  const nameOf = useCallerNames();

  const columns: Column<AuditRow>[] = [
    {
      title: 'Action',
      cell: (row) => (
        <Link
          className="link mono"
          to={{ search: new URLSearchParams({ action: row.action }).toString() }}
        >
          {row.action}
        </Link>
      ),
    },
    {
      title: 'Resource',
      kind: 'text',
      cell: (row) => (
        <code className="muted" title={row.resource_id}>
          {row.resource_id}
        </code>
      ),
    },
    {
      title: 'By',
      kind: 'text',
      cell: (row) => <Caller id={row.user_id} name={nameOf(row.user_id)} />,
    },
    {
      title: 'Time',
      cell: (row) => (
        <time className="muted" dateTime={row.created_at}>
          {formatDateTime(row.created_at)}
        </time>
      ),
    },
  ];
  const filter = (
    <SearchForm
      label="Action"
      placeholder="Action, such as entry.create"
      button="Filter"
      icon={Funnel}
      current={action}
      onSearch={(text) => setParams(text ? { action: text } : {})}
    />
  );
  const empty = (
    <EmptyState icon={ScrollText} title={action ? 'No change has this action' : 'No changes yet'} />
  );

  return (
    <Page
      title="Audit log"
      trail={['Insight', 'Observability']}
      description="Every change in this tenant. A replayed request changes nothing, so it is not here."
    >
      {hasStatus(list.query.error, 404) ? (
        <Card>
          <EmptyState icon={PowerOff} title="The audit log is turned off">
            To turn it on, add <code>audit</code> to <code>LYEVE_PLUGINS</code> and restart the
            server.
          </EmptyState>
        </Card>
      ) : (
        <Card title="Changes" description="Newest first" actions={filter}>
          <PagedTable
            label="Changes"
            {...list}
            columns={columns}
            rowKey={({ id }) => id}
            empty={empty}
          />
        </Card>
      )}
    </Page>
  );
}
