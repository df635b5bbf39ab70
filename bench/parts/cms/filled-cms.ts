import assert from 'node:assert/strict';
import { ok } from '../../../test/support/api-client.js';
import type { EngineName } from '../../../test/support/test-database.js';
import { number, progress } from '../../report/output.js';
import { expectRows, startCms, type CmsServer } from '../../rig/cms-server.js';
import { newPost, POSTS, type Entry } from '../../rig/posts.js';
import type { Scope } from '../../rig/scope.js';

export const PAGE_ROWS = 25;
/** Every other entry is in this series. The rest are in series of one page each. */
export const COMMON_SERIES = 'common';

const BULK_ITEMS = 1000;
const LARGEST_PAGE = 200;
const DEPTH = 0.8;

export interface FilledCms extends CmsServer {
  readonly size: number;
  readonly ids: readonly string[];
  /** Four fifths of the way through the entries, and the id that comes next. */
  readonly deep: { cursor: string; nextId: string };
}

export async function startFilledCms(
  scope: Scope,
  engine: EngineName,
  size: number,
): Promise<FilledCms> {
  const label = `scale, ${engine}: making ${number(size)} entries`;
  progress(label);
  const server = await startCms(scope, engine);
  const ids: string[] = [];
  while (ids.length < size) {
    progress(label, ids.length, size);
    const items = Array.from({ length: BULK_ITEMS }, (_, at) => newPost(seriesOf(ids.length + at)));
    const entries = (await ok(server.admin.post(`${POSTS}/bulk`, { items }))) as Entry[];
    ids.push(...entries.map(({ id }) => id));
  }
  await expectRows(server, 'entries', size);
  return { ...server, size, ids, deep: await walk(server, ids) };
}

export function rareSeries(position: number): string {
  return `series-${Math.floor(position / (2 * PAGE_ROWS))}`;
}

function seriesOf(position: number): string {
  return position % 2 === 0 ? COMMON_SERIES : rareSeries(position);
}

async function walk({ admin }: CmsServer, ids: string[]): Promise<FilledCms['deep']> {
  let cursor = '';
  let passed = 0;
  for (; passed < ids.length * DEPTH; passed += LARGEST_PAGE) {
    const path = `${POSTS}/cursor?limit=${LARGEST_PAGE}${cursor && `&cursor=${cursor}`}`;
    cursor = ((await ok(admin.get(path))) as { next_cursor: string }).next_cursor;
  }
  const nextId = ids.at(-1 - passed);
  assert(cursor && nextId, 'The cursor ended before the entries did');
  return { cursor, nextId };
}
