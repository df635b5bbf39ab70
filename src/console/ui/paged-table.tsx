import type { ReactNode } from 'react';
import type { Query } from '../api/queries.js';
import type { Page } from '../api/types.js';
import type { Paging } from '../lib/use-paging.js';
import { Pager } from './pager.js';
import { Loaded } from './states.js';
import { Table, type Column } from './table.js';

interface PagedTableProps<Row> {
  readonly label: string;
  readonly query: Query<Page<Row>>;
  readonly paging: Paging;
  readonly columns: readonly Column<Row>[];
  readonly rowKey: (row: Row) => string;
  readonly empty: ReactNode;
}

export function PagedTable<Row>(props: PagedTableProps<Row>): ReactNode {
  const { query, paging, empty, ...table } = props;
  return (
    <Loaded query={query}>
      {({ data: rows, total_count: total }) => {
        if (total === 0) return empty;
        return (
          <>
            <Table {...table} rows={rows} />
            <Pager paging={paging} shown={rows.length} total={total} />
          </>
        );
      }}
    </Loaded>
  );
}
