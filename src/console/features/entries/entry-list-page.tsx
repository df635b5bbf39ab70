import './entries.css';
import { FileText, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import type { ContentType, Entry, FieldDefinition } from '../../api/types.js';
import { asText, formatDateTime, humanize } from '../../lib/format.js';
import { usePaging } from '../../lib/use-paging.js';
import { useWorkspace } from '../../session/workspace.js';
import { LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import type { Column } from '../../ui/table.js';
import { RelativeTime } from '../../ui/time.js';
import { EntryFilters } from './entry-filters.js';
import { ENTRIES_TRAIL, entriesPage, entryTitle, titleField, typeLabel, valueOf } from './model.js';
import { useEntries, type EntryFilter } from './use-entries.js';
import { WithType } from './with-type.js';

const MAX_FIELD_COLUMNS = 3;

export default function EntryListPage(): ReactNode {
  return <WithType>{(type) => <EntryList type={type} />}</WithType>;
}

function EntryList({ type }: { type: ContentType }): ReactNode {
  const mayWrite = useWorkspace().can('editor');
  const [params, setParams] = useSearchParams();
  const drafts = mayWrite && Boolean(type.with_draft_publish) && params.get('status') === 'draft';
  const filter = { drafts, title: params.get('title') ?? '' };
  const setFilter = (next: EntryFilter): void =>
    setParams({
      ...(next.drafts && { status: 'draft' }),
      ...(next.title && { title: next.title }),
    });
  const paging = usePaging();
  const entries = useEntries(type, paging, filter);

  const create = mayWrite && (
    <LinkButton variant="primary" icon={Plus} to={`${entriesPage(type.name)}/new`}>
      New entry
    </LinkButton>
  );
  const empty = filter.title ? (
    <EmptyState icon={FileText} title="No entry matches">
      The whole text must be the same, in the same letter case.
    </EmptyState>
  ) : (
    <EmptyState icon={FileText} title={drafts ? 'No drafts' : 'No entries yet'}>
      {drafts
        ? 'Entries that are saved as drafts, or unpublished, appear here.'
        : 'Published entries of this type appear here.'}
    </EmptyState>
  );
  return (
    <Page title={typeLabel(type)} trail={ENTRIES_TRAIL} actions={create}>
      <EntryFilters type={type} filter={filter} onChange={setFilter} />
      <Card>
        <PagedTable
          label="Entries"
          query={entries}
          paging={paging}
          columns={columnsOf(type)}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Card>
    </Page>
  );
}

function columnsOf(type: ContentType): Column<Entry>[] {
  const title = titleField(type);
  const others = type.fields.filter(
    (field) => field !== title && !['relation', 'json', 'rich_text'].includes(field.field_type),
  );
  return [
    {
      title: title ? humanize(title.name) : 'ID',
      share: 2,
      kind: 'text',
      cell: (entry) => (
        <Link className="link" to={`${entriesPage(type.name)}/${entry.id}`}>
          {entryTitle(type, entry)}
        </Link>
      ),
    },
    ...others.slice(0, MAX_FIELD_COLUMNS).map((field): Column<Entry> => ({
      title: humanize(field.name),
      kind: ['number', 'boolean', 'date', 'datetime'].includes(field.field_type)
        ? undefined
        : 'text',
      cell: ({ data }) =>
        preview(field, valueOf(data, field.name)) || <span className="muted">–</span>,
    })),
    { title: 'Updated', cell: (entry) => <RelativeTime time={entry.updated_at} /> },
  ];
}

function preview(field: FieldDefinition, value: unknown): string {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (field.field_type === 'datetime' && typeof value === 'string') return formatDateTime(value);
  return asText(value).slice(0, 200);
}
