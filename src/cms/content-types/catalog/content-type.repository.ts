import { Injectable } from '@nestjs/common';
import {
  sql,
  type CompiledQuery,
  type Expression,
  type QueryResult,
  type SelectQueryBuilder,
} from 'kysely';
import { LRUCache } from 'lru-cache';
import { Database } from '../../platform/database/database.js';
import { precompile } from '../../platform/database/precompile.js';
import type { Tables } from '../../platform/database/tables.js';
import { tenantLock } from '../../tenants/tenant-lock.js';
import {
  NAME,
  componentsIn,
  linkComponents,
  linkFields,
  takesOnDelete,
} from '../content-type.model.js';
import type { Component, ContentType, Definition, Field } from '../content-type.model.js';

interface ContentTypeRow {
  id: string;
  tenant_id: string;
  name: string;
  /** JSON: a {@link StoredDefinition}. */
  definition: string;
  stamp: string;
  created_at: string;
  updated_at: string;
}

declare module '../../platform/database/tables.js' {
  interface Tables {
    content_types: ContentTypeRow;
  }
}

type TypeSelect<Row = object> = SelectQueryBuilder<Tables, 'content_types', Row>;

/** One version of a type. */
export type TypeStamp = Pick<ContentType, 'tenantId' | 'name' | 'stamp'>;

const FORMAT = 4;
const MAX_PARSED = 1000;

type LaterSetting = 'public_read' | 'single' | 'preview_url';

/** Earlier formats lack optional properties. Formats 1 and 2 may leave out `on_delete: 'cascade'`. */
interface StoredDefinition {
  format: number;
  definition: Omit<Definition, LaterSetting> & Partial<Pick<Definition, LaterSetting>>;
  version?: number;
  formerPrivateNames?: string[];
  /** A copy of each that it uses, so that the type's row, stamp and lock cover them too. */
  components?: Component[];
}

/**
 * Definitions, and the locks that keep them in step with their entries: whoever writes entries
 * holds the type shared, and whoever changes the type holds it alone.
 */
@Injectable()
export class ContentTypeRepository {
  // Every read of entries makes this query.
  private readonly byName: (values: {
    tenantId: string;
    name: string;
  }) => CompiledQuery<ContentTypeRow>;
  /** Readers who give the same query share its result, so each type keeps one. */
  private readonly lookUps = new LRUCache<string, CompiledQuery<ContentTypeRow>>({
    max: MAX_PARSED,
  });
  private readonly stamps = new LRUCache<string, string>({ max: MAX_PARSED });

  constructor(private readonly database: Database) {
    this.byName = precompile(({ tenantId, name }) => this.named(tenantId, name).selectAll());
  }

  async list(tenantId: string): Promise<ContentType[]> {
    const rows = await this.database.query
      .selectFrom('content_types')
      .selectAll()
      .where('tenant_id', '=', tenantId)
      .orderBy('name')
      .execute();
    return rows.map(toContentType);
  }

  async names(tenantId: string): Promise<string[]> {
    const types = this.database.query.selectFrom('content_types').where('tenant_id', '=', tenantId);
    return (await types.select('name').execute()).map(({ name }) => name);
  }

  async find(tenantId: string, name: string): Promise<ContentType | undefined> {
    const isCommitted = !this.database.hasWritten;
    const key = `${tenantId}/${name}`;
    const type = await first(name, () => {
      const query = this.lookUps.get(key) ?? this.byName({ tenantId, name });
      this.lookUps.set(key, query);
      return this.database.lookUp(query);
    });
    // Setting `undefined` forgets.
    if (isCommitted) this.stamps.set(key, type?.stamp);
    return type;
  }

  /** A definition that was committed when `find` last looked, however long ago. It costs no query. */
  lastFound(tenantId: string, name: string): ContentType | undefined {
    const stamp = this.database.hasWritten ? undefined : this.stamps.get(`${tenantId}/${name}`);
    return stamp === undefined ? undefined : parsed.get(stamp);
  }

  /** The latest definition, which then can't change until the transaction ends. */
  hold(tenantId: string, name: string): Promise<ContentType | undefined> {
    return first(name, () =>
      this.database.execute(this.held(tenantId, name).selectAll().compile()),
    );
  }

  /** A subquery that holds the type, and has a row only if the type is still as given. */
  holdIfUnchanged({ tenantId, name, stamp }: TypeStamp): TypeSelect<{ id: string }> {
    return this.held(tenantId, name).where('stamp', '=', stamp).select('id');
  }

  /** A tenant makes one change to its definitions at a time. */
  async lockDefinitions(tenantId: string): Promise<void> {
    await this.database.lock(tenantLock(tenantId), 'shared');
    await this.database.lock(`content-types/${tenantId}`);
  }

  /** Waits for the type's writers and keeps out new ones. Lock several in the order of their names. */
  async lockOutWriters(tenantId: string, name: string): Promise<void> {
    await this.database.lock(tenantLock(tenantId), 'shared');
    await this.database.lock(typeLock(tenantId, name));
  }

  async save(type: ContentType): Promise<void> {
    const {
      id,
      tenantId,
      stamp,
      createdAt,
      updatedAt,
      version,
      formerPrivateNames,
      ...definition
    } = type;
    const components = componentsIn(type.fields).map(shapeOf);
    const stored: StoredDefinition = {
      format: FORMAT,
      definition,
      version,
      formerPrivateNames,
      components,
    };
    const changes = {
      definition: JSON.stringify(stored),
      stamp,
      updated_at: updatedAt,
    };
    await this.database.query
      .insertInto('content_types')
      .values({ id, tenant_id: tenantId, name: type.name, created_at: createdAt, ...changes })
      .onConflict((conflict) => conflict.column('id').doUpdateSet(changes))
      .execute();
  }

  async delete({ id }: ContentType): Promise<void> {
    await this.database.query.deleteFrom('content_types').where('id', '=', id).execute();
  }

  private named(tenantId: string, name: string): TypeSelect {
    return this.database.query
      .selectFrom('content_types')
      .where('tenant_id', '=', tenantId)
      .where('name', '=', name);
  }

  /**
   * PostgreSQL needs both kinds of lock. Only an advisory one has a fair queue, so that a stream of writers
   * can't starve a change; only the row lock makes a query that has waited see that change.
   */
  private held(tenantId: string, name: string): TypeSelect {
    const select = this.named(tenantId, name).forShare();
    if (this.database.engine === 'sqlite') return select;
    // The names are put together in SQL, so that the query can be precompiled.
    const ofTenant = takeShared(sql`${sql.lit(tenantLock(''))} || ${tenantId}::text`);
    const ofType = takeShared(
      sql`${sql.lit(TYPE_LOCKS)} || ${tenantId}::text || '/' || ${name}::text`,
    );
    // `case` fixes the order in which they are taken.
    return select.where(sql<boolean>`case when ${ofTenant} then ${ofType} end`);
  }
}

const TYPE_LOCKS = 'content-type/';

const typeLock = (tenantId: string, name: string): string => `${TYPE_LOCKS}${tenantId}/${name}`;

/** As `Database.lock` takes it, but within another statement. */
const takeShared = (lock: Expression<string>): unknown =>
  sql`pg_advisory_xact_lock_shared(hashtextextended(${lock}, 0)) is not null`;

/** By stamp, which is new with every change. */
const parsed = new LRUCache<string, ContentType, ContentTypeRow>({
  max: MAX_PARSED,
  maxSize: 2 ** 22,
  memoMethod: (_stamp, _stale, { context: row, options }): ContentType => {
    options.size = row.definition.length;
    return toContentType(row);
  },
});

async function first(
  name: string,
  select: () => Promise<QueryResult<ContentTypeRow>>,
): Promise<ContentType | undefined> {
  const row = NAME.test(name) ? (await select()).rows[0] : undefined;
  return row && parsed.memo(row.stamp, { context: row });
}

const shapeOf = ({ name, fields, formerNames, formerPrivateNames }: Component): Component => ({
  name,
  fields,
  formerNames,
  formerPrivateNames,
});

const withCascade = (field: Field): Field =>
  takesOnDelete(field) ? { ...field, on_delete: field.on_delete ?? 'cascade' } : field;

function toContentType(row: ContentTypeRow): ContentType {
  const stored = JSON.parse(row.definition) as StoredDefinition;
  const { fields } = stored.definition;
  const components = linkComponents(stored.components ?? []);
  return {
    ...stored.definition,
    fields: linkFields(stored.format < 3 ? fields.map(withCascade) : fields, components),
    single: stored.definition.single ?? false,
    preview_url: stored.definition.preview_url ?? null,
    public_read: stored.definition.public_read ?? false,
    version: stored.version ?? 1,
    formerPrivateNames: stored.formerPrivateNames ?? [],
    id: row.id,
    tenantId: row.tenant_id,
    stamp: row.stamp,
    createdAt: row.created_at,
    updatedAt: row.updated_at,
  };
}
