import type { SelectQueryBuilder } from 'kysely';
import type { PageDto, PageQueryDto } from './page.dto.js';

export interface PageWindow {
  readonly limit: number;
  readonly offset: number;
}

export interface Page<Row> extends PageDto {
  data: Row[];
}

export function pageWindow(query: PageQueryDto, { usual = 50, most = 500 } = {}): PageWindow {
  return { limit: Math.min(query.limit ?? usual, most), offset: query.offset ?? 0 };
}

/** Runs an ordered select for one window of its rows, and counts them all. */
export async function fetchPage<DB, Table extends keyof DB, Row, Item>(
  select: SelectQueryBuilder<DB, Table, Row>,
  window: PageWindow,
  toItem: (row: Row) => Item,
): Promise<Page<Item>> {
  const rows = await select.limit(window.limit).offset(window.offset).execute();
  const { total } = await select
    .clearSelect()
    .clearOrderBy()
    .select((row) => row.fn.countAll().as('total'))
    .$castTo<{ total: number }>()
    .executeTakeFirstOrThrow();
  return { data: rows.map(toItem), total_count: total, ...window };
}
