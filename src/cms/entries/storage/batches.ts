import { sql, type AliasedRawBuilder } from 'kysely';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { Yielder } from '../../platform/yielder.js';

/** Keeps a statement's parameters far below what either engine takes. */
export const BATCH_ITEMS = 1000;
const BATCH_BYTES = 2 ** 20;

/** Bounds each batch by its items and by their bytes. An item that is too large goes alone. */
export function* inBatches<T>(
  items: Iterable<T>,
  bytesOf: (item: T) => number = () => 0,
  most = { items: BATCH_ITEMS, bytes: BATCH_BYTES },
): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    if (batch.length === most.items || (batch.length > 0 && bytes + size > most.bytes)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

export function* inGroupsOf<T>(size: number, items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

/** The most data that a page holds, and the most that it pulls in through relations. */
export const MAX_PAGE_MIB = 64;
/** The most data that comes with a page's first query. */
const FIRST_QUERY_BYTES = 2 * 2 ** 20;

/** Says that so many more bytes are about to be read. It throws if they must wait. */
export type Reserve = (bytes: number) => void;

export interface Sized {
  id: string;
  bytes: number;
}

/** A row that has its data only if that is small. */
export type Outline<Row> = Omit<Row, 'data'> & Sized & { data: string | null };

type OutlineColumns = [
  AliasedRawBuilder<string | null, 'data'>,
  AliasedRawBuilder<number, 'bytes'>,
];

/** Selects every row's size, and the data of those within an even share of one query's bytes. */
export function outlineColumns(limit: number): OutlineColumns {
  const share = Math.floor(FIRST_QUERY_BYTES / Math.max(limit, 1));
  const size = sql<number>`octet_length(data)`;
  const ifSmall = sql<string | null>`case when ${size} <= ${share} then data end`;
  return [ifSmall.as('data'), size.as('bytes')];
}

export function assertPageFits(rows: number, bytes: number): void {
  if (rows <= 1 || bytes <= MAX_PAGE_MIB * 2 ** 20) return;
  const message = `limit asks for a page of over ${MAX_PAGE_MIB} MiB: lower it`;
  throw ValidationFailed.of('limit', 'too_long', message);
}

/**
 * Reads the rows that came without data, or refuses a page that is too large to send.
 * A row that `fetch` no longer finds is left out.
 */
export async function fillPage<Row extends { id: string; data: string }>(
  page: Outline<Row>[],
  reserve: Reserve,
  fetch: (ids: string[]) => Promise<Row[]>,
): Promise<Row[]> {
  const bytes = page.reduce((sum, row) => sum + row.bytes, 0);
  assertPageFits(page.length, bytes);
  reserve(bytes);
  const missing = page.filter(({ data }) => data === null);
  if (missing.length === 0) return page as unknown as Row[];
  const large = new Map((await fetchInBatches(missing, fetch)).map((row) => [row.id, row]));
  return page.flatMap((row) =>
    row.data === null ? (large.get(row.id) ?? []) : [row as unknown as Row],
  );
}

/** Reads rows whose sizes are known, a bounded number of bytes at a time. */
async function fetchInBatches<Row>(
  wanted: Iterable<Sized>,
  fetch: (ids: string[]) => Promise<Row[]>,
): Promise<Row[]> {
  const rows: Row[] = [];
  const yielder = new Yielder();
  for (const batch of inBatches(wanted, ({ bytes }) => bytes)) {
    rows.push(...(await fetch(batch.map(({ id }) => id))));
    await yielder.yieldIfDue();
  }
  return rows;
}
