import type pg from 'pg';
import { LedgerError } from '../transaction.js';
import { isPrisma8Client, isPrismaClient } from './prisma.js';
import { isDataSource } from './typeorm.js';

/** What a client must have been given to reach the ledger's transactions. */
interface Pooled {
  readonly pool: pg.Pool;
  readonly driver: object;
}

interface Client {
  /** How to put it on the ledger's pool. */
  readonly cure: string;
  readonly isOnPool: boolean;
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

const DRIZZLE_KIND = Symbol.for('drizzle:entityKind');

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
 * Rejects if there are PostgreSQL clients and none is on the ledger's pool, since every write would
 * then miss its receipt's transaction. One on the pool is enough: the others may be of another database.
 */
export async function assertPoolIsUsed(objects: readonly object[], ledger: Pooled): Promise<void> {
  if (select(objects, isPrisma8Client).length > 0) {
    throw new LedgerError(
      "PgLedger doesn't support Prisma 8, whose client hides which pool it uses. " +
        'Use Prisma 7, with new PrismaPg(ledger.pool).',
    );
  }
  const clients = objects.flatMap((object) => ignoringProxies(() => asClient(object, ledger)));
  if (clients.length === 0 || clients.some(({ isOnPool }) => isOnPool)) return;
  if (await connectsThrough(ledger.pool, clients)) return;
  throw new LedgerError(
    "None of the application's PostgreSQL clients is on the ledger's pool, so their writes would " +
      `not commit with the receipts, and a retry could repeat them. ${[...new Set(clients.map(({ cure }) => cure))].join(' ')} ` +
      'If they are for another database, make ledger.pool a provider as well.',
  );
}

/** By shape, since the libraries are not dependencies, and `pg` may be installed twice. */
function asClient(object: object, { pool, driver }: Pooled): Client[] {
  if (isPrismaClient(object)) {
    const { activeProvider, adapter } = object._engineConfig ?? {};
    const cure = 'Give Prisma the adapter new PrismaPg(ledger.pool).';
    const isOnPool = adapter?.externalPool === pool;
    return activeProvider === 'postgresql' ? [{ cure, isOnPool }] : [];
  }
  if (isDataSource(object)) {
    const cure = 'Give TypeORM driver: ledger.driver in place of its address.';
    const isOnPool = object.options.driver === driver;
    return object.options.type === 'postgres' ? [{ cure, isOnPool }] : [];
  }
  if ('$client' in object) {
    const { $client, dialect } = object as Drizzle;
    const cure = 'Make Drizzle with drizzle(ledger.pool).';
    const isPostgres = dialect?.constructor[DRIZZLE_KIND] === 'PgDialect';
    return isPostgres ? [{ cure, isOnPool: $client === pool }] : [];
  }
  if ('getExecutor' in object && 'selectFrom' in object) {
    const db = object as unknown as Kysely;
    const cure = 'Give Kysely new PostgresDialect({ pool: ledger.pool }).';
    const connect = async (): Promise<void> => db.connection().execute(() => Promise.resolve());
    const isPostgres = db.getExecutor().adapter.constructor.name === 'PostgresAdapter';
    return isPostgres ? [{ cure, isOnPool: false, connect }] : [];
  }
  if (('idleCount' in object && 'Client' in object) || 'connectionParameters' in object) {
    const cure = "Use ledger.pool in place of pg's own pool or client.";
    return [{ cure, isOnPool: Object.is(object, pool) || 'queryDirectly' in object }];
  }
  return [];
}

/** Answers at the pool's first client, so that another database which is away delays nothing. */
async function connectsThrough(pool: pg.Pool, clients: readonly Client[]): Promise<boolean> {
  let onAcquire!: () => void;
  return new Promise<boolean>((resolve) => {
    pool.on('acquire', (onAcquire = () => resolve(true)));
    const attempts = clients.flatMap(({ connect }) => connect?.() ?? []);
    void Promise.allSettled(attempts).then(() => resolve(false));
  }).finally(() => pool.off('acquire', onAcquire));
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** A proxy for something that exists only during a request throws when it is looked at. */
function ignoringProxies<T>(look: () => T[]): T[] {
  try {
    return look();
  } catch {
    return [];
  }
}
