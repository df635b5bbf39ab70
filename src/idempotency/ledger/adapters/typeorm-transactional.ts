import type { EventEmitter } from 'node:events';
import { LedgerError } from '../transaction.js';
import type { CommitListeners } from './commit-listeners.js';

interface Context {
  get(key: string): unknown;
  set(key: string, value: unknown): void;
}

/** What is needed here of the library. Its entry point doesn't export the context. */
interface Internals {
  getTransactionalContext(): Context;
  getDataSourceByName(name: string): unknown;
}

type Listener = (error?: unknown) => unknown;

const INTERNALS = 'typeorm-transactional/dist/common/index.js';
/** The context's key for the emitter of `runOnTransactionCommit` and the other hooks. */
const HOOKS = '@transactional/hook';
/** A data source's member with its name. With that name it is the context's key for its manager. */
const DATA_SOURCE = '@transactional/data-source';

const UNDONE = "The ledger's transaction has rolled back, and this one with it.";

/**
 * `typeorm-transactional` calls its hooks when a `@Transactional()` method returns. If the data source
 * was given to it, this makes them wait for the ledger's transaction, and tell how that has ended.
 */
export async function adoptTransactionalHooks(
  dataSource: object,
  listeners: CommitListeners,
): Promise<void> {
  const name = (dataSource as Record<string, string | undefined>)[DATA_SOURCE];
  if (name === undefined) return;
  const library = (await import(INTERNALS).catch(() => undefined)) as Internals | undefined;
  if (library?.getDataSourceByName(name) !== dataSource) {
    throw new LedgerError(
      "The ledger can't reach this data source's typeorm-transactional, whose runOnTransactionCommit " +
        'would fire before the real commit. Install one copy of version 0.5, and keep it out of any bundle.',
    );
  }
  const context = library.getTransactionalContext();
  const set = context.set.bind(context);
  /** The hooks of another data source's transaction, whose own commit is the real one. */
  const foreign = new WeakSet<object>();
  context.set = (key, value) => {
    if (key === HOOKS) delay(value as EventEmitter, listeners, foreign);
    else if (value && key !== `${DATA_SOURCE}/${name}`)
      foreign.add(Object(context.get(HOOKS)) as object);
    set(key, value);
  };
}

function delay(hooks: EventEmitter, listeners: CommitListeners, foreign: WeakSet<object>): void {
  // The library emits on a later turn of the event loop, when the transaction may have ended.
  const afterEnd = listeners.ofPresentUnit();
  if (!afterEnd) return;
  const emit = hooks.emit.bind(hooks);
  hooks.emit = (event: string, ...args: unknown[]) => {
    if (event !== 'commit' || foreign.has(hooks)) return emit(event, ...args);
    for (const name of ['commit', 'rollback', 'end']) {
      for (const listener of hooks.listeners(name) as Listener[]) {
        afterEnd((committed) => {
          if (committed) return name === 'rollback' ? undefined : listener();
          return name === 'commit' ? undefined : listener(new LedgerError(UNDONE));
        });
      }
    }
    hooks.removeAllListeners();
    return true;
  };
}
