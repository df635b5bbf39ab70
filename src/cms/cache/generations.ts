import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import DataLoader from 'dataloader';
import { sql, type Compilable, type CompiledQuery } from 'kysely';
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
  readonly sources: readonly string[];
}

/** `sources` is a JSON array, so that one statement serves any number of them. */
type Selection = Record<'tenantId' | 'sources', string>;
type FoundToken = Record<'source' | 'token', string | null>;

/**
 * Each source of responses has a generation: random tokens in the database, which a write replaces
 * in its own transaction. A response is good for as long as the generations that were read before
 * its query, so no replica serves it after the commit, whatever becomes of the writer.
 */
@Injectable()
export class Generations {
  /** A tenant's reads of one turn of the event loop share a query. None joins one that has begun. */
  private readonly loader = new DataLoader(
    (reads: readonly Dependencies[]) => Promise.resolve(this.loadAll(reads)),
    { cache: false, batchScheduleFn: setImmediate },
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
    const rows = await this.loader.load(dependencies);
    const { sources } = dependencies;
    const own = rows.filter(({ source }) => source !== null && sources.includes(source));
    return rows.length === 0 ? undefined : own.map(({ token }) => token).join();
  }

  /** Ends a source's generation. Call it in the write's transaction. */
  renew(tenantId: string, source: string): void {
    const row = { tenant_id: tenantId, source, token: randomUUID() };
    this.database.defer(this.insert(row));
    // The tenant's generation outdates every response, so the tokens of deleted types can go too.
    const isOfTenant = source === TENANT_SOURCE;
    this.database.defer(isOfTenant ? this.deletion(row, false) : this.deleteOthers(row));
  }

  /** Gives a promise for each read, so that no tenant waits for another's query. */
  private loadAll(reads: readonly Dependencies[]): Promise<FoundToken[]>[] {
    const queries = new Map<string, Promise<FoundToken[]>>();
    return reads.map(({ tenantId }) => {
      const query = queries.get(tenantId) ?? this.load(tenantId, reads);
      queries.set(tenantId, query);
      return query;
    });
  }

  private async load(tenantId: string, reads: readonly Dependencies[]): Promise<FoundToken[]> {
    const wanted = new Set(
      reads.flatMap((read) => (read.tenantId === tenantId ? read.sources : [])),
    );
    const query = this.select({ tenantId, sources: JSON.stringify([...wanted]) });
    const { rows } = await this.database.forTenant(
      () => `${tenantId}/cache`,
      () => this.database.execute(query),
    );
    return rows;
  }

  /** A tenant that has no tokens yet gives one row of nulls. */
  private selection({ tenantId, sources }: Selection): Compilable<FoundToken> {
    const names =
      this.database.engine === 'postgres'
        ? sql<string>`(select json_array_elements_text(${sources}::json))`
        : sql<string>`(select value from json_each(${sources}))`;
    return this.database.query
      .selectFrom('tenants')
      .leftJoin('cache_generations', (join) =>
        join.onRef('tenant_id', '=', 'tenants.id').on('source', 'in', names),
      )
      .select(['source', 'token'])
      .where('tenants.id', '=', tenantId)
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
