import type { EventEmitter } from 'node:events';
import { LedgerError } from '../transaction.js';

interface DataLoader {
  readonly options: unknown;
  request(request: unknown): Promise<unknown>;
}

interface Adapter {
  readonly externalPool?: unknown;
  readonly config?: unknown;
  connect(): Promise<unknown>;
}

/** The members of a `PrismaClient` that are needed here. Those with an underscore are private. */
interface PrismaInternals {
  $connect?(): Promise<void>;
  readonly _requestHandler?: { readonly dataloader?: DataLoader };
  readonly _engineConfig?: { readonly adapter?: Adapter; readonly activeProvider?: string };
}

/** The name of the listener that `@prisma/adapter-pg` puts on a pool when it connects. */
const ADAPTER_LISTENER = 'onIdleClientError';

/**
 * Prisma holds back each `findUnique` and `$transaction([…])` until the next tick, and sends all
 * of them in the async context of the first. A pool can't tell whose they are, and Prisma has no
 * switch for it, so each unit of work is given a batching loader of its own. Without this, the package's
 * tests see reads and writes in another request's transaction.
 */
export class PrismaClients {
  private readonly adopted = new WeakSet<DataLoader>();
  /** The listeners of adopted clients. */
  private readonly vouchedFor = new WeakSet<object>();

  constructor(
    private readonly pool: EventEmitter,
    private readonly currentUnit: () => object | undefined,
  ) {}

  /** Adopts the clients on this pool among these. */
  discover(clients: readonly PrismaInternals[]): void {
    for (const client of clients) {
      const adapter = client._engineConfig?.adapter;
      if (adapter?.externalPool === this.pool || adapter?.config === this.pool) this.adopt(client);
    }
  }

  adopt(client: PrismaInternals): void {
    const shared = client._requestHandler?.dataloader;
    if (typeof shared?.request !== 'function' || !shared.options) {
      throw new LedgerError('PgLedger needs a PrismaClient of Prisma 7.');
    }
    const adapter = client._engineConfig?.adapter;
    if (adapter?.externalPool !== this.pool) {
      throw new LedgerError(
        "This Prisma client doesn't use the ledger's pool. Give it new PrismaPg(ledger.pool), " +
          'and install only one copy of pg (see npm ls pg): Prisma ignores the pool of another.',
      );
    }
    if (this.adopted.has(shared)) return;
    this.adopted.add(shared);
    this.separateBatches(shared);
    this.vouchFor(client, adapter);
  }

  /** Why nothing may join a transaction: a client that was not adopted is connected to the pool. */
  refusal(): LedgerError | undefined {
    if (this.listeners().every((listener) => this.vouchedFor.has(listener))) return undefined;
    return new LedgerError(
      "A Prisma client on the ledger's pool could run a query in another request's transaction. " +
        'Make it a provider, or pass it to ledger.adoptPrisma().',
    );
  }

  private separateBatches(shared: DataLoader): void {
    const Loader = shared.constructor as new (options: unknown) => DataLoader;
    const unscoped = new Loader(shared.options);
    const scoped = new WeakMap<object, DataLoader>();
    shared.request = (request) => {
      const scope = this.currentUnit();
      if (!scope) return unscoped.request(request);
      const loader = scoped.get(scope) ?? new Loader(shared.options);
      scoped.set(scope, loader);
      return loader.request(request);
    };
  }

  /** Claims one listener for a client: the one that it has by now, or adds when it connects. */
  private vouchFor(client: PrismaInternals, adapter: Adapter): void {
    let own: object | undefined;
    const claim = (): void => {
      const listeners = this.listeners();
      if (own && listeners.includes(own)) return;
      own = listeners.findLast((listener) => !this.vouchedFor.has(listener));
      if (own) this.vouchedFor.add(own);
    };
    const connect = adapter.connect.bind(adapter);
    adapter.connect = () => {
      const connecting = connect();
      claim();
      return connecting;
    };
    // A listener doesn't say whose it is. This adds the client's own at once, if it has none yet,
    // and opens no connection. Its first query reports a failure.
    if (this.refusal()) client.$connect?.().catch(() => undefined);
    claim();
  }

  private listeners(): object[] {
    return this.pool.listeners('error').filter(({ name }) => name === ADAPTER_LISTENER);
  }
}

export function isPrismaClient(value: object): value is PrismaInternals {
  return '_requestHandler' in value && '_engineConfig' in value;
}

/** What `postgres()` of `@prisma/orm-postgres` returns. */
export function isPrisma8Client(value: object): value is object {
  if (!('orm' in value && 'stack' in value && 'contract' in value)) return false;
  return (value.contract as { target?: unknown }).target === 'postgres';
}
