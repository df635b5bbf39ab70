import './entries.css';
import { FileText, Plus, SearchX, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ContentType } from '../../api/types.js';
import { usePaging } from '../../lib/use-paging.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { EmptyBinButton } from './listing/bin.js';
import { listedFields, useColumns } from './listing/columns.js';
import { EntryFilters } from './listing/entry-filters.js';
import { EVERYTHING, useListView, type StatusTab } from './listing/list-view.js';
import { useEntries } from './listing/use-entries.js';
import { ENTRIES_TRAIL, entriesPage, typeLabel } from './model.js';
import { populateFor } from './values.js';
import { WithType } from './with-type.js';

const EMPTY: Record<StatusTab, readonly [title: string, text: string]> = {
  all: ['No entries yet', 'Entries of this type appear here.'],
  published: ['Nothing is published', 'Entries that viewers can read appear here.'],
  draft: ['No drafts', 'Entries that are saved as drafts, or unpublished, appear here.'],
  deleted: ['The bin is empty', 'Deleted entries wait here, and can be restored.'],
};

export default function EntryListPage(): ReactNode {
  return <WithType>{(type) => <EntryList type={type} />}</WithType>;
}

function EntryList({ type }: { type: ContentType }): ReactNode {
  const mayWrite = useWorkspace().can('editor');
  const [view, change] = useListView(type);
  const paging = usePaging();
  const entries = useEntries(type, paging, view, populateFor(listedFields(type)));
  const columns = useColumns(type, {
    inBin: entries.data?.tab === 'deleted',
    sort: view.sort,
    onSort: (sort) => change({ sort }),
  });

  const create = mayWrite && (
    <LinkButton variant="primary" icon={Plus} to={`${entriesPage(type.name)}/new`}>
      New entry
    </LinkButton>
  );
  const [title, text] = EMPTY[view.tab];
  const empty =
    view.search || view.filters.length > 0 ? (
      <EmptyState
        icon={SearchX}
        title="No entry matches"
        action={<Button onClick={() => change(EVERYTHING)}>Show all entries</Button>}
      />
    ) : (
      <EmptyState icon={view.tab === 'deleted' ? Trash2 : FileText} title={title}>
        {text}
      </EmptyState>
    );
  return (
    <Page
      title={typeLabel(type)}
      trail={ENTRIES_TRAIL}
      actions={
        create && (
          <>
            {view.tab === 'deleted' && <EmptyBinButton type={type} />}
            {create}
          </>
        )
      }
    >
      <EntryFilters type={type} view={view} onChange={change} />
      <Card>
        <PagedTable
          label="Entries"
          query={entries}
          paging={paging}
          columns={columns}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Card>
    </Page>
  );
}
