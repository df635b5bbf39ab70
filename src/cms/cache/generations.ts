import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Mutex } from 'async-mutex';
import DataLoader from 'dataloader';
import { sql, type Compilable, type CompiledQuery, type Expression } from 'kysely';
import { Database } from '../platform/database/database.js';
import { precompile } from '../platform/database/precompile.js';

interface TokenRow {
  tenant_id: string;
  source: string;
  token: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    cache_generations: TokenRow;
  }
}

/** Every response depends on this source: the tenant itself, and the definitions of its types. */
export const TENANT_SOURCE = 'tenant';
export const MEDIA_SOURCE = 'media';
export const typeSource = (name: string): string => `type:${name}`;

/** What a response is made from. */
export interface Dependencies {
  readonly tenantId: string;
  /** Absent means all of the tenant's. */
  readonly sources?: readonly string[];
}

/** Each is a JSON array, so that one statement serves any number of them. */
type Selection = Record<'tenantIds' | 'sources' | 'wholeTenantIds', string>;

/** A tenant that has no tokens gives one row with nulls. */
export interface FoundToken {
  id: string;
  source: string | null;
  token: string | null;
}

/** The generations of these sources, or of all, as one text. */
export function generationsOf(tokens: readonly FoundToken[], sources?: readonly string[]): string {
  return tokens
    .filter(({ source }) => source !== null && (sources?.includes(source) ?? true))
    .map(({ token }) => token)
    .join();
}

/**
 * Each source of responses has a generation: random tokens in the database, which a write replaces
 * in its own transaction. A response is good for as long as the generations that were read before
 * its query, so no replica serves it after the commit, whatever becomes of the writer.
 */
@Injectable()
export class Generations {
  private readonly querying = new Mutex();
  /**
   * A query costs more than a hit, so reads that arrive during one share the next, which
   * saves a sixth of a hit's CPU. None joins a query that has begun, which could miss a write that the reader knows of.
   */
  private readonly loader = new DataLoader(
    (reads: readonly Dependencies[]) => this.querying.runExclusive(() => this.load(reads)),
    {
      cache: false,
      batchScheduleFn: (dispatch) =>
        void this.querying.waitForUnlock().then(() => setImmediate(dispatch)),
    },
  );
  private readonly select: (values: Selection) => CompiledQuery<FoundToken>;
  private readonly insert: (row: TokenRow) => CompiledQuery;
  private readonly deleteOthers: (row: TokenRow) => CompiledQuery;

  constructor(private readonly database: Database) {
    this.select = precompile((values: Selection) => this.selection(values));
    this.insert = precompile(({ tenant_id, source, token }: TokenRow) =>
      database.query.insertInto('cache_generations').values({ tenant_id, source, token }),
    );
    this.deleteOthers = precompile((row: TokenRow) => this.deletion(row, true));
  }

  /** The sources' generations as one text, or undefined if the tenant is gone. */
  async read(dependencies: Dependencies): Promise<string | undefined> {
    const tokens = await this.loader.load(dependencies);
    return tokens && generationsOf(tokens, dependencies.sources);
  }

  /** The tokens of all of a tenant's sources, for a read that has yet to find out which it needs. */
  readAll(tenantId: string): Promise<FoundToken[] | undefined> {
    return this.loader.load({ tenantId });
  }

  /** Ends a source's generation. Call it in the write's transaction. */
  renew(tenantId: string, source: string): void {
    const row = { tenant_id: tenantId, source, token: randomUUID() };
    this.database.defer(this.insert(row));
    // The tenant's generation outdates every response, so the tokens of deleted types can go too.
    const isOfTenant = source === TENANT_SOURCE;
    this.database.defer(isOfTenant ? this.deletion(row, false) : this.deleteOthers(row));
  }

  private async load(reads: readonly Dependencies[]): Promise<(FoundToken[] | undefined)[]> {
    const listOf = (items: string[]): string => JSON.stringify([...new Set(items)]);
    const query = this.select({
      tenantIds: listOf(reads.map(({ tenantId }) => tenantId)),
      sources: listOf(reads.flatMap(({ sources = [] }) => sources)),
      wholeTenantIds: listOf(reads.flatMap(({ tenantId, sources }) => (sources ? [] : tenantId))),
    });
    // In a queue of its own, so that no tenant's queries hold up the hits of all.
    const { rows } = await this.database.forTenant(
      () => 'cache',
      () => this.database.execute(query),
    );
    const byTenant = new Map<string, FoundToken[]>();
    for (const row of rows) byTenant.set(row.id, [...(byTenant.get(row.id) ?? []), row]);
    return reads.map(({ tenantId }) => byTenant.get(tenantId));
  }

  private selection({ tenantIds, sources, wholeTenantIds }: Selection): Compilable<FoundToken> {
    const isAmong = (column: string, list: string): Expression<boolean> =>
      this.database.engine === 'postgres'
        ? sql`${sql.ref(column)} = any(array(select json_array_elements_text(${list}::json)))`
        : sql`${sql.ref(column)} in (select value from json_each(${list}))`;
    return this.database.query
      .selectFrom('tenants')
      .leftJoin('cache_generations', (join) =>
        join
          .onRef('tenant_id', '=', 'tenants.id')
          .on((row) => row.or([isAmong('source', sources), isAmong('tenant_id', wholeTenantIds)])),
      )
      .select(['tenants.id', 'source', 'token'])
      .where(isAmong('tenants.id', tenantIds))
      .orderBy('token');
  }

  /** It skips the tokens that another writer is deleting, so writers never wait for each other. */
  private deletion({ tenant_id, source, token }: TokenRow, ofSourceOnly: boolean): Compilable {
    const { query, engine } = this.database;
    const others = query
      .selectFrom('cache_generations')
      .select(['tenant_id', 'source', 'token'])
      .where('tenant_id', '=', tenant_id)
      .where('token', '!=', token)
      .$if(ofSourceOnly, (rows) => rows.where('source', '=', source))
      .$if(engine === 'postgres', (rows) => rows.forUpdate().skipLocked());
    return query
      .deleteFrom('cache_generations')
      .where(sql<boolean>`(tenant_id, source, token) in ${others}`);
  }
}
