import { sql, type AliasedRawBuilder } from 'kysely';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';

/** The most data that a page holds, and the most that it pulls in through relations. */
export const MAX_PAGE_MIB = 64;
const MAX_BYTES = MAX_PAGE_MIB * 2 ** 20;

type SizedData = [AliasedRawBuilder<string, 'data'>, AliasedRawBuilder<number, 'bytes'>];

/**
 * Fetches a page, or refuses one too large to answer before its data is in memory. Only a page with
 * a row above its even share takes a second query. Rows past `limit` don't count.
 */
export async function fetchWithinSize<Row extends { bytes: number }>(
  limit: number,
  fetch: (columns: SizedData) => Promise<Row[]>,
): Promise<Row[]> {
  const share = Math.floor(MAX_BYTES / Math.max(limit, 1));
  const size = sql<number>`octet_length(data)`;
  const ifSmall = sql<string>`case when ${size} <= ${share} then data end`;
  const rows = await fetch([ifSmall.as('data'), size.as('bytes')]);
  if (rows.every(({ bytes }) => bytes <= share)) return rows;

  const page = rows.slice(0, limit);
  if (page.length > 1 && page.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_BYTES) {
    const message = `limit asks for a page of over ${MAX_PAGE_MIB} MiB: lower it`;
    throw ValidationFailed.of('limit', 'too_long', message);
  }
  return fetch([sql<string>`data`.as('data'), size.as('bytes')]);
}
