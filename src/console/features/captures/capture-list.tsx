import { Funnel, Inbox } from 'lucide-react';
import type { ReactNode } from 'react';
import { FormProvider, useForm } from 'react-hook-form';
import { Link, useSearchParams } from 'react-router';
import { useCallers, usePagedRead } from '../../api/queries.js';
import { PATHS } from '../../app/paths.js';
import { SelectField, TextField } from '../../forms/inputs.js';
import { Button } from '../../ui/button.js';
import { Card } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { CAPTURES, type CaptureSummary } from './model.js';
import { METHOD_OPTIONS } from './rules.js';
import { Sender } from './sender.js';

const REFRESH_MS = 3000;
const FILTERS = ['path', 'method', 'status', 'idempotency_key'];

type Filters = Record<string, string>;

const inForce = (filters: Filters): Filters =>
  Object.fromEntries(Object.entries(filters).filter(([, text]) => text !== ''));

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
  const [params, setParams] = useSearchParams();
  const values = Object.fromEntries(FILTERS.map((name) => [name, params.get(name) ?? '']));
  const form = useForm<Filters>({ values });
  const query = inForce(values);
  const isFiltered = Object.keys(query).length > 0;
  const list = usePagedRead<CaptureSummary>(CAPTURES, { query, refreshEveryMs: REFRESH_MS });
  const submit = form.handleSubmit((typed) => setParams(inForce(typed)));

  return (
    <>
      <FormProvider {...form}>
        <form className="capture-filters" role="search" onSubmit={(event) => void submit(event)}>
          <TextField name="path" label="Path holds" />
          <SelectField name="method" label="Method" options={METHOD_OPTIONS} />
          <TextField name="status" label="Status" inputMode="numeric" placeholder="422" />
          <TextField name="idempotency_key" label="Key" />
          <div className="row">
            <Button type="submit" icon={Funnel}>
              Filter
            </Button>
            {isFiltered && <Button onClick={() => setParams({})}>Clear</Button>}
          </div>
        </form>
      </FormProvider>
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
