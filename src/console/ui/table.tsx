import './table.css';
import type { ReactNode } from 'react';

export interface Column<Row> {
  readonly title: string;
  readonly cell: (row: Row) => ReactNode;
  /** `text` shares the spare width and is cut short. The others are as wide as their content. */
  readonly kind?: 'text' | 'number' | 'actions';
}

interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly rowKey: (row: Row) => string;
}

/** Where it has too little room, each row becomes a card. */
export function Table<Row>({ label, columns, rows, rowKey }: TableProps<Row>): ReactNode {
  const textWidth = `${100 / columns.filter(({ kind }) => kind === 'text').length}%`;
  return (
    <div className={columns.length > 6 ? 'table table-wide' : 'table'}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, kind }, index) => (
              <th
                key={index}
                scope="col"
                data-kind={kind}
                style={kind === 'text' ? { width: textWidth } : undefined}
              >
                <span className={kind === 'actions' ? 'visually-hidden' : undefined}>{title}</span>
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
