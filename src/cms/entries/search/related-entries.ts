import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { isBelongsTo } from '../../content-types/content-type.model.js';
import { MAX_LINKS } from '../../fields/types/relation.js';
import { Database } from '../../platform/database/database.js';
import { Yielder } from '../../platform/yielder.js';
import type { Entry } from '../entry.model.js';
import { BATCH_ITEMS, inBatches, type Sized } from '../storage/batches.js';
import { shownColumnsOf, toEntry, type ReadRow } from '../storage/entry.tables.js';
import { DIALECTS, type Dialect, type Sql } from './dialect.js';
import type { Criteria, LinkField, Scope } from './query.model.js';
import { SqlPredicates, linkColumnsOf } from './sql-predicates.js';

/** Only their bytes divide targets among queries, however many they are. */
const TARGET_BATCH = { items: Infinity, bytes: 8 * 2 ** 20 };
const MAX_QUICK_BYTES = 2 ** 20;

/** A link from `owner` to the entry `id`, with the size of that entry's data. */
export interface SizedLink extends Sized {
  owner: string;
  field: string;
}

/** Reads the entries at the far end of links: first their ids and sizes, and then those that fit. */
@Injectable()
export class RelatedEntries {
  private readonly dialect: Dialect;
  private readonly predicates: SqlPredicates;

  constructor(private readonly database: Database) {
    this.dialect = DIALECTS[database.engine];
    this.predicates = new SqlPredicates(this.dialect);
  }

  /**
   * The links of these entries that lead into each field's scope, by one query. They are in
   * their stored order or, for the other side of a relation, newest first.
   * If it gives `limit` of them, they are any of a larger number. The limit is written into the
   * statement, or PostgreSQL would plan it anew each time, so use only a few different ones.
   */
  async links(
    ownerIds: string[],
    scopes: ReadonlyMap<LinkField, Scope>,
    limit = Infinity,
  ): Promise<SizedLink[]> {
    if (ownerIds.length === 0 || scopes.size === 0) return [];
    const selects = [...scopes].map(
      ([field, scope]) => sql`select owner, cast(${field.name} as text) as field, id, position,
        ${this.sizeOf(sql`stored.id`, scope)} as bytes from (${this.linksOf(ownerIds, field, scope)}) as stored`,
    );
    const most =
      ownerIds.length * ([...scopes.keys()].every(isBelongsTo) ? scopes.size : MAX_LINKS);
    const links = await this.rowsOf<SizedLink & { position: number }>(
      sql`select * from (${sql.join(selects, sql` union all `)} ${this.dialect.fence}) as link
        where bytes is not null ${limit === Infinity ? sql`` : sql`limit ${sql.lit(limit)}`}`,
      most <= BATCH_ITEMS,
    );
    const byAge = [...scopes.keys()].some((field) => 'via' in field) ? -1 : 1;
    // In SQL, the sort would read every link before the limit applied.
    return links.sort((a, b) => a.position - b.position || (a.id < b.id ? -1 : 1) * byAge);
  }

  /** Those of the entries that are in the scope, in the same order. */
  async sizes(ids: string[], scope: Scope): Promise<Sized[]> {
    if (ids.length === 0) return [];
    const rows = await this.rowsOf<{ id: string; bytes: number | null }>(
      sql`select id, ${this.sizeOf(sql`hit.id`, scope)} as bytes
        from entries as hit where ${this.dialect.isAmong(sql`id`, ids)}`,
      ids.length <= BATCH_ITEMS,
    );
    const found = new Map(rows.map(({ id, bytes }) => [id, bytes]));
    return ids.flatMap((id) => {
      const bytes = found.get(id);
      return typeof bytes === 'number' ? { id, bytes } : [];
    });
  }

  /** Those of the entries that still meet the criteria, in the same order. */
  async targets(wanted: Sized[], criteria: Criteria): Promise<Entry[]> {
    const columns = sql.raw([...shownColumnsOf(criteria.type), 'data'].join());
    const matches = this.predicates.matchesById(sql`entries.id`, criteria, criteria.conditions);
    const found = new Map<string, Entry>();
    const yielder = new Yielder();
    for (const batch of inBatches(wanted, ({ bytes }) => bytes, TARGET_BATCH)) {
      const ids = batch.map(({ id }) => id);
      const bytes = batch.reduce((sum, each) => sum + each.bytes, 0);
      const rows = await this.rowsOf<ReadRow>(
        sql`select ${columns} from entries where ${this.dialect.isAmong(sql`id`, ids)} and ${matches}`,
        ids.length <= BATCH_ITEMS && bytes <= MAX_QUICK_BYTES,
      );
      for (const row of rows) found.set(row.id, toEntry(row));
      await yielder.yieldIfDue();
    }
    return wanted.flatMap(({ id }) => found.get(id) ?? []);
  }

  /** Selects `owner`, `id` and `position`. */
  private linksOf(ownerIds: string[], field: LinkField, scope: Scope): Sql {
    const { dialect, predicates } = this;
    const { isOfField, own, other } = linkColumnsOf(field);
    if (field.relation_type !== 'has_one') {
      return sql`select ${own} as owner, ${other} as id, ${sql.raw('via' in field ? '0' : 'position')} as position
        from entry_links where ${dialect.isAmong(own, ownerIds)} and ${isOfField}`;
    }
    const newest = sql`select ${other} from entry_links
      where ${own} = parent.id and ${isOfField} and ${predicates.matchesById(other, scope, scope.conditions)}
      order by ${other} desc limit 1`;
    return sql`select parent.id as owner, (${newest}) as id, 0 as position
      from entries as parent where ${dialect.isAmong(sql`parent.id`, ownerIds)}`;
  }

  /** Null if the entry is not in the scope. */
  private sizeOf(id: Sql, scope: Scope): Sql {
    return sql`(select octet_length(data) from entries as entry
      where entry.id = ${id} and ${this.predicates.matchesRow(scope, scope.conditions, 'entry')})`;
  }

  private async rowsOf<Row>(select: Sql, isQuick: boolean): Promise<Row[]> {
    const { database } = this;
    const query = select.compile(database.query);
    const read = isQuick ? database.lookUp(query) : database.scan(() => database.execute(query));
    return (await read).rows as Row[];
  }
}
