import './table.css';
import { ArrowDown, ArrowUp, ChevronsUpDown } from 'lucide-react';
import type { ReactNode } from 'react';

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** Stands before the title, as a checkbox for all rows does. */
  readonly lead?: ReactNode;
  /**
   * `text` and `prose` share the spare width: the first is cut short, and the second wraps. The
   * others are as wide as their content.
   */
  readonly kind?: 'text' | 'prose' | 'number' | 'actions';
  /** A text column's part of the spare width, relative to the others'. */
  readonly share?: number;
  /** Makes its heading a button. `order` is set while the rows are sorted by this column. */
  readonly sort?: { readonly order?: 'ascending' | 'descending'; readonly toggle: () => void };
}

const SORT_ICONS = { ascending: <ArrowUp />, descending: <ArrowDown />, none: <ChevronsUpDown /> };

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly rowKey: (row: Row) => string;
}

/** Where it has too little room, each row becomes a card. */
export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>): ReactNode {
  const shares = columns.map(({ kind, share = 1 }) =>
    kind === 'text' || kind === 'prose' ? share : 0,
  );
  const whole = shares.reduce((sum, share) => sum + share, 0);
  const widths = shares.map((share) => (share ? `${(100 * share) / whole}%` : undefined));
  return (
    <div className="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind, sort, lead }, index) => (
              <th
                key={index}
                scope="col"
                aria-sort={sort?.order}
                data-kind={kind}
                style={{ width: widths[index] }}
              >
                {lead}
                {sort ? (
                  <button type="button" className="sort" onClick={sort.toggle}>
                    {title}
                    {SORT_ICONS[sort.order ?? 'none']}
                  </button>
                ) : (
                  <span className={kind === 'actions' ? 'visually-hidden' : undefined}>
                    {title}
                  </span>
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map(({ title, kind, cell }, index) => (
                <td key={index} data-kind={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
