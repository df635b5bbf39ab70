import { Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useCallers, usePagedRead } from '../../api/queries.js';
import { PATHS } from '../../app/paths.js';
import { FilterForm, useFilters } from '../../forms/filter-form.js';
import { SelectField, TextField } from '../../forms/inputs.js';
import { Card } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { unquoteKey } from '../idempotency/model.js';
import { CAPTURES, type CaptureSummary } from './model.js';
import { METHOD_OPTIONS } from './rules.js';
import { Sender } from './sender.js';

const REFRESH_MS = 3000;
const FILTERS = ['path', 'method', 'status', 'idempotency_key'];

const checkStatus = (text: string): string | undefined =>
  /^([1-5](\d\d|xx))?$/i.test(text.trim()) ? undefined : 'Enter a status such as 422, or 4xx.';

function columnsWith(callers: ReadonlyMap<string, string>): Column<CaptureSummary>[] {
  return [
    {
      title: 'Request',
      kind: 'text',
      share: 3,
      cell: ({ id, method, url }) => (
        <Link className="link mono" to={`${PATHS.captures}/${id}`} title={url}>
          {method} {url}
        </Link>
      ),
    },
    { title: 'Status', cell: (row) => <StatusBadge status={row.status_code} /> },
    { title: 'Took', kind: 'number', cell: (row) => `${row.duration_ms} ms` },
    { title: 'Key', kind: 'text', cell: (row) => row.idempotency_key },
    { title: 'By', kind: 'text', cell: (row) => <Sender id={row.user_id} callers={callers} /> },
    { title: 'Captured', cell: (row) => <RelativeTime time={row.captured_at} /> },
  ];
}

export function CaptureList(): ReactNode {
  const filters = useFilters(FILTERS);
  const { idempotency_key: key } = filters;
  const query = { ...filters, idempotency_key: key && unquoteKey(key) };
  const isFiltered = Object.keys(filters).length > 0;
  const list = usePagedRead<CaptureSummary>(CAPTURES, { query, refreshEveryMs: REFRESH_MS });

  return (
    <>
      <FilterForm names={FILTERS}>
        <TextField name="path" label="Path holds" />
        <SelectField name="method" label="Method" options={METHOD_OPTIONS} />
        <TextField name="status" label="Status" placeholder="422, or 4xx" check={checkStatus} />
        <TextField name="idempotency_key" label="Key" />
      </FilterForm>
      <Card title="Captures" description="Newest first">
        <PagedTable
          label="Captures"
          {...list}
          columns={columnsWith(useCallers())}
          rowKey={({ id }) => id}
          empty={
            <EmptyState
              icon={Inbox}
              title={isFiltered ? 'No capture matches' : 'No captures yet'}
            />
          }
        />
      </Card>
    </>
  );
}
