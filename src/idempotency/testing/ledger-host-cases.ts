import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReceiptLedger } from '../ledger/receipt-ledger.js';
import { afterRollback, signal, type LedgerCases } from './ledger-probe.js';

/** The application's own way to the database, for the contract to try inside transactions. */
export interface LedgerProbes {
  /** Inserts a row whose unique key is this UUID, as a route would: through its repository, say. */
  write(id: string): PromiseLike<unknown>;
  /** Whether there is such a row, read in the same way. */
  exists(id: string): PromiseLike<boolean>;
}

const FAILURE = new Error('the route failed');
const CONCURRENT = 24;

export function hostCases(host: LedgerProbes): LedgerCases {
  return {
    async "commits the host's write, or rolls it back, with the transaction"({ ledger }) {
      const [kept, undone] = [randomUUID(), randomUUID()];
      await ledger.transaction(async () => await host.write(kept));
      const work = async (): Promise<never> => {
        await host.write(undone);
        throw FAILURE;
      };
      await assert.rejects(ledger.transaction(work), (error) => error === FAILURE);
      assert.equal(await host.exists(kept), true, 'a committed write is missing');
      assert.equal(await host.exists(undone), false, 'a write escaped the transaction');
    },

    async "refuses the host's write after its transaction has rolled back"({ ledger }) {
      const id = randomUUID();
      await assert.rejects(afterRollback(ledger, () => host.write(id)));
      assert.equal(await host.exists(id), false);
    },

    async "keeps the host's queries in their own transactions, with many at once"({ ledger }) {
      // Transactions that go on in the same tick are those whose queries a library may merge.
      let beat: Promise<unknown> | undefined;
      const together = (): Promise<unknown> => (beat ??= sleep(20).then(() => (beat = undefined)));
      const attempt = async (commits: boolean): Promise<void> => {
        const id = randomUUID();
        const work = async (): Promise<void> => {
          await together();
          await host.write(id);
          await together();
          assert.equal(await host.exists(id), true, "a transaction can't see its own write");
          if (!commits) throw FAILURE;
        };
        await ledger.transaction(work).catch((error: unknown) => {
          if (error !== FAILURE) throw error;
        });
        assert.equal(await host.exists(id), commits, "a write shared another transaction's fate");
      };
      const attempts = Array.from({ length: CONCURRENT }, (_, index) => attempt(index % 2 === 0));
      await Promise.allSettled(attempts);
      await Promise.all(attempts);
    },

    async 'gives up waiting for a lock, and recognises that error'(probe) {
      const { ledger } = probe;
      const id = randomUUID();
      const writes = [() => ledger.insert(probe.receipt()), () => host.write(id)];
      const errors = await whileLocked(ledger, writes);
      for (const error of errors) {
        assert.ok(ledger.isLockTimeout(error), `isLockTimeout is false for: ${String(error)}`);
      }
    },
  };
}

/** Makes each write while another transaction has made it too, and gives their errors. */
async function whileLocked(
  ledger: ReceiptLedger,
  writes: readonly (() => PromiseLike<unknown>)[],
): Promise<unknown[]> {
  const [locked, announce] = signal();
  const [done, finish] = signal();
  const holder = ledger.transaction(async () => {
    for (const write of writes) await write();
    announce();
    await done;
  });
  try {
    await Promise.race([locked, holder]);
    return await Promise.all(
      writes.map((write) =>
        ledger
          .transaction(async () => await write())
          .then(
            () => assert.fail('a write did not wait for the same write of another transaction'),
            (error: unknown) => error,
          ),
      ),
    );
  } finally {
    finish();
    await holder;
  }
}
