import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LedgerCases, LedgerProbe } from './ledger-probe.js';

const FAILURE = new Error('the work failed');

/** Inserts a receipt whose status tells it from the others. */
function insert(probe: LedgerProbe, status: number): Promise<boolean> {
  const userId = `${probe.userId}:${status}`;
  return probe.ledger.insert(probe.receipt({ status, userId }));
}

/** For the port's optional members. A ledger without the member has nothing to get wrong. */
export const NESTING_CASES: LedgerCases = {
  async 'with savepoint: undoes only the writes of one that rejects, and goes on'(probe) {
    const { ledger } = probe;
    const savepoint = ledger.savepoint?.bind(ledger);
    if (!savepoint) return;
    await ledger.transaction(async () => {
      await insert(probe, 200);
      const failing = savepoint(async () => {
        await savepoint(() => insert(probe, 201));
        throw FAILURE;
      });
      await assert.rejects(failing, (error) => error === FAILURE);
      assert.equal(await savepoint(() => insert(probe, 202)), true);
    });
    assert.equal((await probe.statuses()).join(), '200,202');
  },

  async "with savepoint: keeps a savepoint's writes only if the transaction commits"(probe) {
    const { ledger } = probe;
    const savepoint = ledger.savepoint?.bind(ledger);
    if (!savepoint) return;
    const work = async (): Promise<never> => {
      await savepoint(() => insert(probe, 200));
      throw FAILURE;
    };
    await assert.rejects(ledger.transaction(work), (error) => error === FAILURE);
    assert.equal((await probe.statuses()).join(), '');
  },

  async 'with savepoint: keeps overlapping savepoints apart'(probe) {
    const { ledger } = probe;
    const savepoint = ledger.savepoint?.bind(ledger);
    if (!savepoint) return;
    const attempt = (status: number): Promise<void> =>
      savepoint(async () => {
        await insert(probe, status);
        await sleep(5);
        if (status % 2 === 1) throw FAILURE;
      });
    await ledger.transaction(() => Promise.allSettled([201, 202, 203, 204].map(attempt)));
    assert.equal((await probe.statuses()).join(), '202,204');
  },

  async 'with transactionEnd: gives one promise in a transaction, and none outside'({ ledger }) {
    if (!ledger.transactionEnd) return;
    assert.equal(ledger.transactionEnd(), undefined);
    await ledger.transaction(async () => {
      const end = ledger.transactionEnd?.();
      assert.notEqual(end, undefined);
      const check = (): Promise<boolean> => Promise.resolve(ledger.transactionEnd?.() === end);
      assert.equal(await (ledger.savepoint?.(check) ?? check()), true);
    });
    assert.equal(ledger.transactionEnd(), undefined);
  },

  async 'with transactionEnd: resolves it after a commit or a rollback, and no sooner'(probe) {
    const { ledger } = probe;
    if (!ledger.transactionEnd) return;
    for (const commits of [true, false]) {
      const events: string[] = [];
      let end: Promise<unknown> | undefined;
      const work = async (): Promise<void> => {
        end = ledger.transactionEnd?.()?.then(
          () => events.push('end'),
          () => events.push('rejection'),
        );
        await insert(probe, commits ? 200 : 201);
        events.push('work');
        if (!commits) throw FAILURE;
      };
      await ledger.transaction(work).catch(() => undefined);
      await end;
      assert.equal(events.join(), 'work,end');
    }
  },
};
