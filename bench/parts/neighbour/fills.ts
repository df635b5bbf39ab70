import type { EngineName } from '../../../test/support/test-database.js';
import type { Install, TYPES } from './install.js';

/** A megabyte that parses to over twenty. */
export const DENSE_JSON = `[${Array<string>(340_000).fill('{}').join(',')}]`;

export const FULL_ROWS = { posts: 200_000, comments: 50_000, trees: 60 };

export type Fill = keyof typeof FULL_ROWS;

const COLUMNS = {
  entries: 'id, type_id, state, version, created_at, updated_at, data',
  audit_log: 'id, tenant_id, user_id, action, resource_type, resource_id, created_at',
  entry_links: 'entry_id, field, target_id, position',
  entry_values: 'digest, entry_id, field, is_unique',
};

const TIME = `'2020-01-01T00:00:00.000Z'`;
const BODY = ''.padEnd(400, 'A write that is safe to retry. ');

/** The SQL that gives the noisy tenant so many entries, with the rows that belong to them. */
export function statementsFor(
  fill: Fill,
  rows: number,
  engine: EngineName,
  { noisy }: Install,
): string[] {
  const id = `'00000000-0000-7000-8000-' || (100000000000 + n)`;
  const insert = (table: keyof typeof COLUMNS, values: string): string => `
    with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${rows})
    insert into ${table} (${COLUMNS[table]}) select ${values} from numbers`;
  const entries = (type: keyof typeof TYPES, data: string): string[] => {
    const typeId = `(select id from content_types where tenant_id = '${noisy.tenantId}' and name = '${type}')`;
    return [
      insert('entries', `${id}, ${typeId}, 'published', 1, ${TIME}, ${TIME}, ${data}`),
      insert(
        'audit_log',
        `${id}, '${noisy.tenantId}', '', 'entry.create', 'entry', ${id}, ${TIME}`,
      ),
    ];
  };

  switch (fill) {
    case 'trees':
      return entries('tree', `'{"nodes":${DENSE_JSON}}'`);
    case 'comments':
      return [
        ...entries('comment', `'{}'`),
        insert('entry_links', `${id}, 'page', '${noisy.entryId}', 0`),
      ];
    case 'posts': {
      const data = `'{"title":"Post ' || n || '","body":"${BODY}","series":"s' || n || '"}'`;
      // No case filters by `series`, so its digests need only be as scattered as real ones.
      const digest = engine === 'sqlite' ? 'hex(randomblob(12))' : 'left(md5(n::text), 24)';
      return [...entries('post', data), insert('entry_values', `${digest}, ${id}, 'series', 0`)];
    }
  }
}
