import type { EventEmitter } from 'node:events';
import { LedgerError } from '../transaction.js';
import { isMikroOrm } from './mikro-orm.js';
import { isPrismaClient } from './prisma.js';
import { isSequelize } from './sequelize.js';
import { isDataSource } from './typeorm.js';

type Database = 'PostgreSQL' | 'MySQL';
type Library =
  'driver' | 'Drizzle' | 'Knex' | 'Kysely' | 'MikroORM' | 'Prisma' | 'Sequelize' | 'TypeORM';

/** What a client must have been given to reach a ledger's transactions. */
export interface Pooled {
  readonly database: Database;
  /** It emits `acquire` when a connection is taken. */
  readonly pool: EventEmitter;
  /** Whether this pool, driver or connection is the ledger's. */
  owns(given: unknown): boolean;
  /** How to put each library on the ledger's pool. */
  readonly cures: Readonly<Record<Library, string>>;
}

interface Client {
  readonly library: Library;
  /** The library's own name for its database. */
  readonly dialect: unknown;
  /** The pool, driver or connection that it works with. */
  readonly given?: unknown;
  /** For a library that hides its pool: takes a connection, and gives it back. */
  readonly connect?: () => Promise<unknown>;
}

interface Drizzle {
  readonly $client: unknown;
  readonly dialect?: { readonly constructor: Record<symbol, unknown> };
}

interface Kysely {
  getExecutor(): { readonly adapter: object };
  connection(): { execute(work: () => Promise<void>): Promise<void> };
}

interface Knex {
  readonly client: { readonly dialect: string };
  raw(sql: string): PromiseLike<unknown>;
}

const DRIZZLE_KIND = Symbol.for('drizzle:entityKind');
const DIALECTS: Record<Database, RegExp> = {
  PostgreSQL: /^(?:pg|postgre)/i,
  MySQL: /^(?:mysql|maria)/i,
};

/** The providers, and the objects in their own properties: where an application keeps its clients. */
export function objectsAmong(providers: readonly unknown[]): object[] {
  const objects = providers.filter(isObject).flatMap((provider) =>
    ignoringProxies(() => {
      if (isPrismaClient(provider) || Symbol.iterator in provider) return [provider];
      // From descriptors, so that no getter runs.
      const members = Object.values(Object.getOwnPropertyDescriptors(provider));
      return [provider, ...members.map(({ value }): unknown => value).filter(isObject)];
    }),
  );
  return [...new Set(objects)];
}

/** The objects that pass a test. */
export function select<T extends object>(
  objects: readonly object[],
  test: (object: object) => object is T,
): T[] {
  return objects.flatMap((object) => ignoringProxies(() => (test(object) ? [object] : [])));
}

/**
 * Rejects if there are clients of the ledger's kind of database and none is on its pool, since every write
 * would then miss its receipt's transaction. One on the pool is enough: the others may be of another database.
 */
export async function assertPoolIsUsed(objects: readonly object[], ledger: Pooled): Promise<void> {
  const clients = objects
    .flatMap((object) => ignoringProxies(() => asClient(object)))
    .filter(({ dialect }) => DIALECTS[ledger.database].test(String(dialect)));
  if (clients.length === 0 || clients.some(({ given }) => ledger.owns(given))) return;
  if (await connectsThrough(ledger.pool, clients)) return;
  const cures = new Set(clients.map(({ library }) => ledger.cures[library]));
  throw new LedgerError(
    `None of the application's ${ledger.database} clients is on the ledger's pool, so their writes would ` +
      `not commit with the receipts, and a retry could repeat them. ${[...cures].join(' ')} ` +
      'If they are for another database, make ledger.pool a provider as well.',
  );
}

/** Throws if a library on the ledger's pool was given an address or other settings that the pool lacks. */
export function refuseOwnSettings(library: string, given: object, actual: object): void {
  const ignored = Object.entries(given).filter(
    ([name, value]) =>
      value !== undefined &&
      JSON.stringify(value) !== JSON.stringify((actual as Record<string, unknown>)[name]),
  );
  if (ignored.length === 0) return;
  // Other values may be secret.
  const names = ignored.map(([name, value]) => (value === true ? `${name}: true` : name));
  throw new LedgerError(
    `${library} uses the ledger's pool, so these connection settings of its own ` +
      `would have no effect: ${names.join(', ')}. Give them to the ledger instead.`,
  );
}

/** By shape, since the libraries are not dependencies, and a driver may be installed twice. */
function asClient(object: object): Client[] {
  if (isPrismaClient(object)) {
    const { activeProvider, adapter } = object._engineConfig ?? {};
    return [{ library: 'Prisma', dialect: activeProvider, given: adapter?.externalPool }];
  }
  if (isDataSource(object)) {
    return [{ library: 'TypeORM', dialect: object.options.type, given: object.options.driver }];
  }
  if (isSequelize(object)) {
    const given = object.options.dialectModule;
    return [{ library: 'Sequelize', dialect: object.getDialect(), given }];
  }
  if (isMikroOrm(object)) {
    const connect = async (): Promise<unknown> => object.getConnection().execute('select 1');
    return [{ library: 'MikroORM', dialect: object.getDriver().constructor.name, connect }];
  }
  if ('$client' in object) {
    const { $client, dialect } = object as Drizzle;
    return [{ library: 'Drizzle', dialect: dialect?.constructor[DRIZZLE_KIND], given: $client }];
  }
  if ('getExecutor' in object && 'selectFrom' in object) {
    const db = object as unknown as Kysely;
    const connect = async (): Promise<void> => db.connection().execute(() => Promise.resolve());
    return [{ library: 'Kysely', dialect: db.getExecutor().adapter.constructor.name, connect }];
  }
  if (typeof object === 'function' && 'queryBuilder' in object && 'transactionProvider' in object) {
    const knex = object as unknown as Knex;
    const connect = async (): Promise<unknown> => knex.raw('select 1');
    return [{ library: 'Knex', dialect: knex.client.dialect, connect }];
  }
  if (('idleCount' in object && 'Client' in object) || 'connectionParameters' in object) {
    return [{ library: 'driver', dialect: 'pg', given: object }];
  }
  if ('escapeId' in object && 'execute' in object && 'format' in object) {
    return [{ library: 'driver', dialect: 'mysql2', given: object }];
  }
  return [];
}

/** Answers at the pool's first client, so that another database which is away delays nothing. */
async function connectsThrough(pool: EventEmitter, clients: readonly Client[]): Promise<boolean> {
  let onAcquire!: () => void;
  return new Promise<boolean>((resolve) => {
    pool.on('acquire', (onAcquire = () => resolve(true)));
    const attempts = clients.flatMap(({ connect }) => connect?.() ?? []);
    void Promise.allSettled(attempts).then(() => resolve(false));
  }).finally(() => pool.off('acquire', onAcquire));
}

/** Knex's client is a function. */
function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

/** A proxy for something that exists only during a request throws when it is looked at. */
function ignoringProxies<T>(look: () => T[]): T[] {
  try {
    return look();
  } catch {
    return [];
  }
}
