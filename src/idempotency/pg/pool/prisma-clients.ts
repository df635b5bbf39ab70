import type pg from 'pg';
import { PgLedgerError } from '../errors.js';
import type { Ambient } from '../transaction/ambient.js';
import type { Scope } from '../transaction/scope.js';

interface DataLoader {
  readonly options: unknown;
  request(request: unknown): Promise<unknown>;
}

/** The private members of a `PrismaClient` that are needed here. */
interface PrismaInternals {
  readonly _requestHandler?: { readonly dataloader?: DataLoader };
  readonly _engineConfig?: { readonly adapter?: { externalPool?: unknown; config?: unknown } };
}

/** The name of the listener that `@prisma/adapter-pg` puts on a pool when it connects. */
const ADAPTER_LISTENER = 'onIdleClientError';

/**
 * Prisma holds back each `findUnique` and `$transaction([…])` until the next tick, and sends all
 * of them in the async context of the first. A pool can't tell whose they are, and Prisma has no
 * switch for it, so each scope is given a batching loader of its own. Without this, the package's
 * tests see reads and writes in another request's transaction.
 */
export class PrismaClients {
  private readonly adopted = new Set<DataLoader>();

  constructor(
    private readonly pool: pg.Pool,
    private readonly ambient: Ambient,
  ) {}

  /** Adopts the clients on this pool that are among the providers or their own properties. */
  discover(providers: readonly unknown[]): void {
    for (const client of providers.flatMap(clientsIn)) {
      const adapter = client._engineConfig?.adapter;
      if (adapter?.externalPool === this.pool || adapter?.config === this.pool) this.adopt(client);
    }
  }

  adopt(client: PrismaInternals): void {
    const shared = client._requestHandler?.dataloader;
    if (typeof shared?.request !== 'function' || !shared.options) {
      throw new PgLedgerError('PgLedger needs a PrismaClient of Prisma 7.');
    }
    if (client._engineConfig?.adapter?.externalPool !== this.pool) {
      throw new PgLedgerError(
        "This Prisma client doesn't use the ledger's pool. Give it new PrismaPg(ledger.pool), " +
          'and install only one copy of pg (see npm ls pg): Prisma ignores the pool of another.',
      );
    }
    if (this.adopted.has(shared)) return;
    this.adopted.add(shared);

    const Loader = shared.constructor as new (options: unknown) => DataLoader;
    const unscoped = new Loader(shared.options);
    const scoped = new WeakMap<Scope, DataLoader>();
    shared.request = (request) => {
      const { scope } = this.ambient;
      if (!scope) return unscoped.request(request);
      const loader = scoped.get(scope) ?? new Loader(shared.options);
      scoped.set(scope, loader);
      return loader.request(request);
    };
  }

  /** Why nothing may join a transaction: a client that was not adopted is connected to the pool. */
  refusal(): PgLedgerError | undefined {
    const connected = this.pool.listeners('error').filter(({ name }) => name === ADAPTER_LISTENER);
    if (connected.length <= this.adopted.size) return undefined;
    return new PgLedgerError(
      "A Prisma client on the ledger's pool could run a query in another request's transaction. " +
        'Make it a provider, or pass it to ledger.adoptPrisma().',
    );
  }
}

function clientsIn(provider: unknown): PrismaInternals[] {
  try {
    if (isPrismaClient(provider)) return [provider];
    if (typeof provider !== 'object' || !provider || Symbol.iterator in provider) return [];
    // From descriptors, so that no getter runs.
    const members = Object.values(Object.getOwnPropertyDescriptors(provider));
    return members.map(({ value }): unknown => value).filter(isPrismaClient);
  } catch {
    // A proxy for something that exists only during a request.
    return [];
  }
}

function isPrismaClient(value: unknown): value is PrismaInternals {
  return (
    typeof value === 'object' && !!value && '_requestHandler' in value && '_engineConfig' in value
  );
}
