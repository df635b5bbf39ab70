import { Copy } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { titleField } from '../../../../shared/entry-title.js';
import type { ContentType, Entry, FieldDefinition } from '../../../api/types.js';
import { labelOf } from '../../../field-types/field-type.js';
import { previewOf, toText, typeOf } from '../../../field-types/index.js';
import { useRights } from '../../../session/rights.js';
import type { Column } from '../../../ui/table.js';
import { RelativeTime } from '../../../ui/time.js';
import { useControls } from '../controls.js';
import { DeleteEntryButton } from '../delete-entry.js';
import { EntryStatus } from '../entry-status.js';
import { inLocale, isLocalized, TranslationBadges } from '../locales.js';
import { entriesPage, entryPage, entryTitle, valueOf } from '../model.js';
import type { FromList } from '../use-list-link.js';
import { BinActions } from './bin.js';
import type { Selection } from './bulk-actions.js';

const MAX_FIELD_COLUMNS = 3;
const MAX_PREVIEW_LENGTH = 200;

interface ColumnOptions {
  readonly inBin: boolean;
  readonly sort: string;
  readonly onSort: (sort: string) => void;
  readonly locale: string | undefined;
  readonly selection: Selection;
}

/** The fields that have a column after the title's. */
export const listedFields = (type: ContentType): FieldDefinition[] =>
  type.fields
    .filter((field) => field !== titleField(type) && typeOf(field).column(field))
    .slice(0, MAX_FIELD_COLUMNS);

export function useColumns(
  type: ContentType,
  { inBin, sort, onSort, locale, selection }: ColumnOptions,
): Column<Entry>[] {
  const { isEditor } = useRights(type.name);
  const { publish, remove } = useControls(type);
  const isSelectable = remove || (publish && type.with_draft_publish);
  const from: FromList = { search: useLocation().search };

  /** Each press goes on to the next: one way, the other way, and unsorted. */
  const sortBy = (name: string, steps = [name, `-${name}`]): Column<Entry>['sort'] => ({
    order: sort === name ? 'ascending' : sort === `-${name}` ? 'descending' : undefined,
    toggle: () => onSort(steps[steps.indexOf(sort) + 1] ?? ''),
  });
  const nameOf = (entry: Entry): ReactNode =>
    inBin ? (
      entryTitle(type, entry)
    ) : (
      <>
        {isSelectable && (
          <Tick
            label={`Select ${entryTitle(type, entry)}`}
            entries={[entry]}
            selection={selection}
          />
        )}
        <Link className="link" to={inLocale(entryPage(type.name, entry.id), locale)} state={from}>
          {entryTitle(type, entry)}
        </Link>
      </>
    );

  const title = titleField(type);
  const columns: Column<Entry>[] = [
    {
      title: title ? labelOf(title) : 'ID',
      lead: isSelectable && !inBin && (
        <Tick label="Select all on this page" entries={selection.rows} selection={selection} />
      ),
      share: 4,
      kind: 'text',
      sort: title && sortBy(title.name),
      cell: nameOf,
    },
    ...listedFields(type).map((field): Column<Entry> => ({
      title: labelOf(field),
      kind: typeOf(field).column(field) === 'wide' ? 'text' : undefined,
      sort: typeOf(field).Cell ? undefined : sortBy(field.name),
      cell: ({ data }) => <Preview field={field} data={data} />,
    })),
  ];
  if (isEditor && type.with_draft_publish && !inBin) {
    columns.push({ title: 'Status', cell: (entry) => <EntryStatus entry={entry} /> });
  }
  if (isEditor && isLocalized(type) && !inBin) {
    columns.push({ title: 'Translations', cell: (entry) => <TranslationBadges entry={entry} /> });
  }
  const isShadowed = type.fields.some(({ name }) => name === 'updated_at');
  columns.push({
    title: 'Updated',
    sort: isShadowed ? undefined : sortBy('updated_at', ['-updated_at', 'updated_at']),
    cell: (entry) => <RelativeTime time={entry.updated_at} />,
  });
  if (isEditor) {
    const Action = inBin ? BinActions : RowActions;
    columns.push({
      title: 'Actions',
      kind: 'actions',
      cell: (entry) => <Action type={type} entry={entry} />,
    });
  }
  return columns;
}

function Tick(props: {
  label: string;
  entries: readonly Entry[];
  selection: Selection;
}): ReactNode {
  const { label, entries, selection } = props;
  return (
    <input
      type="checkbox"
      className="entry-tick"
      aria-label={label}
      checked={entries.every((entry) => selection.chosen.includes(entry))}
      onChange={({ target }) => selection.set(entries, target.checked)}
    />
  );
}

function RowActions({ type, entry }: { type: ContentType; entry: Entry }): ReactNode {
  const { create, remove } = useControls(type, entry);
  const label = `Duplicate ${entryTitle(type, entry)}`;
  return (
    <>
      {create && (
        <Link
          className="button button-ghost button-icon"
          to={`${entriesPage(type.name)}/new?from=${entry.id}`}
          aria-label={label}
          title={label}
        >
          <Copy />
        </Link>
      )}
      {remove && <DeleteEntryButton type={type} entry={entry} />}
    </>
  );
}

function Preview({ field, data }: { field: FieldDefinition; data: Entry['data'] }): ReactNode {
  const { Cell } = typeOf(field);
  const value = valueOf(data, field.name);
  if (Cell && value) return <Cell field={field} value={value} />;
  const text = previewOf(field, toText(field, value));
  return text.slice(0, MAX_PREVIEW_LENGTH) || <span className="muted">–</span>;
}
