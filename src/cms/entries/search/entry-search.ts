import { Injectable } from '@nestjs/common';
import { sql, type CompiledQuery } from 'kysely';
import { LRUCache } from 'lru-cache';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import type { Entry } from '../entry.model.js';
import { fillPage, outlineColumns, type Outline, type Reserve } from '../storage/batches.js';
import { shownColumnsOf, toEntry, type ReadRow } from '../storage/entry.tables.js';
import { DIALECTS, type Dialect, type Sql } from './dialect.js';
import { Lookups, isSelective } from './lookups.js';
import { PageQueries, type OrderedScan, type Slice } from './page-queries.js';
import { NEWEST_FIRST } from './query.model.js';
import type { Condition, Criteria, Order, Position } from './query.model.js';
import { SqlPredicates } from './sql-predicates.js';

const MAX_QUICK_OFFSET = 1000;
/** A condition is taken to be common if `COMMON` of the first `SAMPLE` entries of a scan meet it. */
const SAMPLE = 256;
const COMMON = 2;
const MAX_COMPILED = 1000;

export interface EntryPage {
  entries: Entry[];
  /** Where its last entry stands, if there are more. */
  continuesAfter?: Position;
}

interface Newest {
  before: string | undefined;
}

type Found = Outline<ReadRow> & Record<`key${number}`, string | null>;

/**
 * Lists entries. It picks the index itself, so that both databases take the same way whatever
 * their statistics say: an index in the order that is asked for (an ordered scan) if the conditions are
 * common, and the index of a condition (a look-up) if they are rare.
 */
@Injectable()
export class EntrySearch {
  private readonly dialect: Dialect;
  private readonly predicates: SqlPredicates;
  private readonly lookups: Lookups;
  private readonly compiled = new LRUCache<string, (page: Newest) => CompiledQuery<Found>>({
    max: MAX_COMPILED,
  });

  constructor(private readonly database: Database) {
    this.dialect = DIALECTS[database.engine];
    this.predicates = new SqlPredicates(this.dialect);
    this.lookups = new Lookups(this.dialect, this.predicates);
  }

  /** A page that is small enough to answer. */
  async page(criteria: Criteria, order: Order, slice: Slice, reserve: Reserve): Promise<EntryPage> {
    if (criteria.states.length === 0) return { entries: [] };
    // One more than the page holds tells whether it is the last.
    const wanted = { ...slice, limit: slice.limit + 1 };
    const found = await (order.by === 'rank'
      ? this.findRanked(criteria, order, wanted)
      : this.find(criteria, order, wanted));
    const page = found.slice(0, slice.limit);
    const rows = await fillPage<ReadRow>(page, reserve, (ids) =>
      this.readIfStillMatching(criteria, ids),
    );
    const last = found.length > slice.limit ? page.at(-1) : undefined;
    return { entries: rows.map(toEntry), continuesAfter: last && positionOf(last) };
  }

  async count(criteria: Criteria): Promise<number> {
    const select = sql<{ total: number }>`
      select count(*) as total from (${this.lookups.idsOf(criteria)}) as hits`;
    const { rows } = await this.database.scan(() => select.execute(this.database.query));
    return rows[0]?.total ?? 0;
  }

  private async find(criteria: Criteria, order: Order, slice: Slice): Promise<Found[]> {
    const isWhole =
      criteria.conditions.length === 0 && criteria.states.length === 1 && !criteria.owner;
    if (isWhole && order === NEWEST_FIRST && slice.offset === 0) {
      return this.findNewest(criteria, slice);
    }
    const queries = this.queries(criteria, order, slice);
    const read = (hits: Sql, isQuick = false): Promise<Found[]> =>
      this.read(hits, queries, slice, isQuick && slice.offset <= MAX_QUICK_OFFSET);
    const { scan } = queries;
    const { type, states } = criteria;
    // Every index but the type's own has entries of all states, which are passed over one by one.
    const isDense = !type.with_draft_publish && states.includes('published');

    if (scan && !this.lookups.best({ ...criteria, conditions: scan.rest })) {
      const readsOnlyPage = scan.index
        ? isDense && !type.with_soft_delete && queries.isScanExact
        : states.length === 1;
      return read(queries.fromScan(scan), readsOnlyPage && scan.rest.length === 0);
    }
    const best = this.lookups.best(criteria);
    if (!best) return read(queries.fromType());
    const { lookup, rest } = best;
    const lookUp = (isQuick = false): Promise<Found[]> =>
      read(queries.fromLookup(lookup, rest), isQuick);
    if (isSelective(lookup)) return lookUp(rest.length === 0);
    if (lookup.isById && queries.keyCount === 0) return lookUp(isDense && rest.length === 0);
    if (!scan || !queries.isScanExact || slice.offset > MAX_QUICK_OFFSET) return lookUp();
    return (await this.scanIfCommon(criteria, order, slice, scan)) ?? lookUp();
  }

  /** The pages that are asked for most, whose query takes longer to build and to plan than to run. */
  private async findNewest(criteria: Criteria, { limit, after }: Slice): Promise<Found[]> {
    const { type, states } = criteria;
    const key = `${type.id} ${type.stamp} ${states.join()} ${limit} ${after ? 'later' : 'first'}`;
    let select = this.compiled.get(key);
    if (!select) {
      const columns = [sql.raw(shownColumnsOf(type).join()), ...outlineColumns(limit)];
      select = precompile(({ before }: Newest) => ({
        compile: () =>
          sql<Found>`select ${sql.join(columns)} from entries
            where ${this.predicates.matchesRow(criteria, [], 'entries')}
            ${after ? sql`and entries.id < ${before}` : sql``}
            order by entries.id desc limit ${sql.lit(limit)}`.compile(this.database.query),
      }));
      this.compiled.set(key, select);
    }
    return (await this.database.lookUp(select({ before: after?.id }))).rows;
  }

  /** The slice, if a short scan has all of it. A look-up would read every entry that matches. */
  private async scanIfCommon(
    criteria: Criteria,
    order: Order,
    slice: Slice,
    scan: OrderedScan,
  ): Promise<Found[] | undefined> {
    if (!(await this.isCommon(criteria, order, slice.after, scan))) return undefined;
    const queries = this.queries(criteria, order, slice);
    const reach = (slice.offset + slice.limit) * SAMPLE;
    const found = await this.read(queries.fromStartOf(scan, reach), queries, slice, false);
    return found.length === slice.limit ? found : undefined;
  }

  private async isCommon(
    criteria: Criteria,
    order: Order,
    after: Position | undefined,
    scan: OrderedScan,
  ): Promise<boolean> {
    const queries = this.queries(criteria, order, { limit: COMMON, offset: 0, after });
    const sample = queries.fromStartOf(scan, SAMPLE);
    const { rows } = await this.database.scan(() => sample.execute(this.database.query));
    return rows.length === COMMON;
  }

  /** Ranks every match of rare words. Matches of common words are read one rank at a time, newest first. */
  private async findRanked(
    criteria: Criteria,
    order: Order & { by: 'rank' },
    slice: Slice,
  ): Promise<Found[]> {
    const { offset, limit, after } = slice;
    const byRanks =
      offset <= MAX_QUICK_OFFSET &&
      (await this.isCommon(criteria, NEWEST_FIRST, undefined, { rest: criteria.conditions }));
    if (!byRanks) return this.find(criteria, order, slice);

    const found: Found[] = [];
    const first = Number(after?.keys[0] ?? 0);
    for (let rank = first; rank <= order.ranks.length && found.length < offset + limit; rank++) {
      const conditions = [...ofRank(order.ranks, rank), ...criteria.conditions];
      const rows = await this.find({ ...criteria, conditions }, NEWEST_FIRST, {
        limit: offset + limit - found.length,
        offset: 0,
        after: rank === first ? after : undefined,
      });
      // An entry that was changed meanwhile could come in two ranks.
      const seen = new Set(found.map(({ id }) => id));
      for (const row of rows) if (!seen.has(row.id)) found.push({ ...row, key0: String(rank) });
    }
    return found.slice(offset);
  }

  private queries(criteria: Criteria, order: Order, slice: Slice): PageQueries {
    return new PageQueries(this.dialect, this.predicates, criteria, order, slice);
  }

  /** Reads the hits' entries, and the data of those that are small. */
  private async read(
    hits: Sql,
    { criteria, ordering }: PageQueries,
    { limit }: Slice,
    isQuick: boolean,
  ): Promise<Found[]> {
    const columns = [
      sql.raw([...shownColumnsOf(criteria.type), ...ordering.keyNames].join()),
      ...outlineColumns(limit),
    ];
    const select = sql<Found>`select ${sql.join(columns)}
      from (${hits}) as page join entries on entries.id = page.id
      order by ${ordering.terms(sql`page.id`)}`;
    const run = (): Promise<{ rows: Found[] }> => select.execute(this.database.query);
    return (await (isQuick ? run() : this.database.scan(run))).rows;
  }

  private readIfStillMatching(criteria: Criteria, ids: string[]): Promise<ReadRow[]> {
    const meets = this.predicates.matchesById(sql`entries.id`, criteria, criteria.conditions);
    const select = this.database.query.selectFrom('entries').selectAll().where('id', 'in', ids);
    const read = (): Promise<ReadRow[]> => select.where(meets.$castTo<boolean>()).execute();
    return criteria.conditions.length === 0 ? read() : this.database.scan(read);
  }
}

/** What an entry of this rank meets: the rank's own condition, and none of a better one. */
function ofRank(ranks: Condition[], rank: number): Condition[] {
  const better = ranks.slice(0, rank).map((condition): Condition => ({ kind: 'not', condition }));
  return [...ranks.slice(rank, rank + 1), ...better];
}

function positionOf(row: Found): Position {
  const keys = Object.entries(row).filter(([name]) => /^key\d$/.test(name));
  return { keys: keys.map(([, key]) => key as string | null), id: row.id };
}
