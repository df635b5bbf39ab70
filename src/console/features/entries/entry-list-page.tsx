import './entries.css';
import { FileText, Lock, Plus, SearchX, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import type { ContentType } from '../../api/types.js';
import { usePaging } from '../../lib/use-paging.js';
import { useRights } from '../../session/rights.js';
import { Button, LinkButton } from '../../ui/button.js';
import { Card, Page } from '../../ui/page.js';
import { PagedTable } from '../../ui/paged-table.js';
import { EmptyState } from '../../ui/states.js';
import { useControls } from './controls.js';
import { SpreadsheetActions } from '../spreadsheets/list-actions.js';
import { EmptyBinButton } from './listing/bin.js';
import { BulkActions, useSelection } from './listing/bulk-actions.js';
import { listedFields, useColumns } from './listing/columns.js';
import { EntryFilters } from './listing/entry-filters.js';
import { EVERYTHING, useListView, type StatusTab } from './listing/list-view.js';
import { useEntries } from './listing/use-entries.js';
import { LocaleSelect, WithLocale } from './locales.js';
import { ENTRIES_TRAIL, entriesPage, entryPage, typeLabel } from './model.js';
import { populateFor } from './values.js';
import { WithType } from './with-type.js';

const EMPTY: Record<StatusTab, readonly [title: string, text: string]> = {
  all: ['No entries yet', 'Entries of this type appear here.'],
  published: ['Nothing is published', 'Entries that viewers can read appear here.'],
  draft: ['No drafts', 'Entries that are saved as drafts, or unpublished, appear here.'],
  deleted: ['The bin is empty', 'Deleted entries wait here, and can be restored.'],
};

export default function EntryListPage(): ReactNode {
  return <WithType>{(type) => <ListIfReadable type={type} />}</WithType>;
}

function ListIfReadable({ type }: { type: ContentType }): ReactNode {
  if (useRights(type.name).may('read')) {
    return (
      <WithLocale type={type}>{(locale) => <EntryList type={type} locale={locale} />}</WithLocale>
    );
  }
  return (
    <Page title={typeLabel(type)} trail={ENTRIES_TRAIL} actions={<NewEntryButton type={type} />}>
      <Card>
        <EmptyState icon={Lock} title="Your role may not read these entries" />
      </Card>
    </Page>
  );
}

function NewEntryButton({ type }: { type: ContentType }): ReactNode {
  if (!useControls(type).create) return null;
  return (
    <LinkButton variant="primary" icon={Plus} to={`${entriesPage(type.name)}/new`}>
      New entry
    </LinkButton>
  );
}

function EntryList({ type, locale }: { type: ContentType; locale?: string }): ReactNode {
  const [view, change] = useListView(type, locale);
  const paging = usePaging();
  const entries = useEntries(type, paging, view, populateFor(listedFields(type)));
  const inBin = entries.data?.tab === 'deleted';
  const selection = useSelection(inBin ? [] : (entries.data?.data ?? []));
  const columns = useColumns(type, {
    inBin,
    locale,
    selection,
    sort: view.sort,
    onSort: (sort) => change({ sort }),
  });

  const only = type.single && entries.data?.tab === 'all' && entries.data.data[0];
  if (only) return <Navigate to={entryPage(type.name, only.id)} replace />;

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
        <>
          <LocaleSelect type={type} locale={locale} />
          {view.tab === 'deleted' && <EmptyBinButton type={type} />}
          <SpreadsheetActions type={type} view={view} />
          <NewEntryButton type={type} />
        </>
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
      <BulkActions type={type} locale={locale} selection={selection} />
    </Page>
  );
}
