import './audit.css';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasStatus } from '../../api/http.js';
import { usePagedRead } from '../../api/queries.js';
import type { Schemas } from '../../api/types.js';
import { useFilters } from '../../forms/filter-form.js';
import { asText, formatDateTime, humanize } from '../../lib/format.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { TurnedOff } from '../../ui/turned-off.js';
import { AuditFilters, FILTERS, toQuery } from './audit-filters.js';

type AuditRow = Schemas['AuditRecordDto'];

const COLUMNS: Column<AuditRow>[] = [
  { title: 'Action', cell: (row) => <FilterLink by="action" value={row.action} /> },
  {
    title: 'Resource',
    kind: 'text',
    cell: (row) => <FilterLink by="resource_id" value={row.resource_id} name={row.resource_name} />,
  },
  { title: 'Changes', kind: 'text', cell: ({ changes }) => <Changes changes={changes} /> },
  {
    title: 'By',
    kind: 'text',
    cell: (row) => <FilterLink by="user_id" value={row.user_id} name={row.actor} />,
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

export default function AuditLogPage(): ReactNode {
  const filters = useFilters(FILTERS);
  const list = usePagedRead<AuditRow>('/audit-log', { query: toQuery(filters) });
  const filtered = Object.keys(filters).length > 0;
  const empty = (
    <EmptyState icon={ScrollText} title={filtered ? 'No change matches' : 'No changes yet'} />
  );

  return (
    <Page
      title="Audit log"
      trail={['Insight', 'Observability']}
      description="Every change in this tenant. A replayed request changes nothing, so it is not here."
    >
      {hasStatus(list.query.error, 404) ? (
        <TurnedOff title="The audit log is turned off" feature="audit" />
      ) : (
        <>
          <AuditFilters />
          <Card title="Changes" description="Newest first">
            <PagedTable
              label="Changes"
              {...list}
              columns={COLUMNS}
              rowKey={({ id }) => id}
              empty={empty}
            />
          </Card>
        </>
      )}
    </Page>
  );
}

/** Narrows the list to the rows that share this value. */
function FilterLink(props: { by: string; value: string; name?: string | null }): ReactNode {
  const { by, value, name } = props;
  const search = new URLSearchParams({ ...useFilters(FILTERS), [by]: value });
  const shown = name?.trim();
  return (
    <Link
      className={shown ? 'link' : 'link mono'}
      to={{ search: search.toString() }}
      title={shown ? `${shown}\n${value}` : value}
    >
      <bdi>{shown?.length ? shown : value}</bdi>
    </Link>
  );
}

const INSTANT = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** A time is shown in the reader's zone, as the row's own is. */
function spell(value: unknown): string {
  const text = Array.isArray(value) ? value.map(asText).join(', ') : asText(value);
  return INSTANT.test(text) && Date.parse(text) ? formatDateTime(text) : text;
}

function Changes({ changes }: Pick<AuditRow, 'changes'>): ReactNode {
  return Object.entries(changes ?? {}).map(([name, change]) => {
    const [from, to] = [spell(change.from), spell(change.to)];
    if (!from && !to) return null;
    return (
      <div key={name} className="audit-changes">
        <span className="muted">{humanize(name)}:</span>{' '}
        {from && to ? `${from} → ${to}` : to || `was ${from}`}
      </div>
    );
  });
}
