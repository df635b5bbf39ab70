import { describe, expect, it } from '@jest/globals';
import {
  describeLedgerContract,
  type LedgerContractOptions,
} from '../../src/idempotency/testing/index.js';
import { FlawedLedger } from './flawed-ledger.js';

/** Each flaw, with the words of the case that must find it, and the failure where it matters. */
const FLAWS: [flaw: string, title: string, failure?: RegExp][] = [
  ['stores text', 'receipt whole'],
  ['commits failed work', 'rolls back and rethrows'],
  ['late writes commit', 'refuses a write that arrives'],
  ['overwrites', 'keeps the first receipt'],
  ['reads before it locks', 'one of many concurrent'],
  ['folds case', 'tells apart'],
  ['finds expired', 'hides an expired'],
  ['keeps expired receipts', 'hides an expired'],
  ["deletes everyone's", "deletes one user's"],
  ['finds no steps', "finds a key's steps"],
  ['moves no expiry', 'moves the expiry'],
  ['ignores the limit', 'purges only'],
  ['always reports rows', 'purges only', /still reports rows/],
  ['all errors are time-outs', 'no other error'],
  ['savepoints undo nothing', 'undoes only'],
  ['savepoints commit', 'only if the transaction commits'],
  ['host writes escape', "commits the host's write", /escaped/],
  ['late host writes commit', "refuses the host's write"],
  ['host writes join the newest', 'many at once', /own write/],
  ['no error is a time-out', 'recognises that error', /isLockTimeout is false/],
  ['host errors are wrapped', 'recognises that error', /isLockTimeout is false/],
  ['waits for ever', 'recognises that error', /no answer within/],
];

function casesOf(ledger: FlawedLedger, options: Partial<LedgerContractOptions> = {}) {
  const cases: [string, () => Promise<void>][] = [];
  describeLedgerContract('', {
    createLedger: () => ledger,
    probes: ledger.probes,
    describe: (_name, body) => body(),
    it: (title, run) => cases.push([title, run]),
    ...options,
  });
  return cases;
}

describe('the ledger contract', () => {
  it('passes a ledger with no flaw', async () => {
    for (const [, run] of casesOf(new FlawedLedger())) await expect(run()).resolves.toBeUndefined();
  });

  it('asks for no lock time-outs without probes', async () => {
    const ledger = new FlawedLedger('no error is a time-out');
    for (const [, run] of casesOf(ledger, { probes: undefined })) {
      await expect(run()).resolves.toBeUndefined();
    }
  });

  it.each(FLAWS.map(([flaw, title, failure]) => ({ flaw, title, failure })))(
    'finds the flaw: $flaw',
    async ({ flaw, title, failure }) => {
      const hangs = failure?.source === 'no answer within';
      const cases = casesOf(new FlawedLedger(flaw), { timeoutMs: hangs ? 100 : undefined });
      const [, run] = cases.find(([name]) => name.includes(title))!;
      await expect(run()).rejects.toMatchObject({
        message: expect.stringMatching(failure ?? ''),
        ...(!hangs && { code: 'ERR_ASSERTION' }),
      });
    },
  );

  it('has no case that no flaw fails', () => {
    const titles = casesOf(new FlawedLedger()).map(([title]) => title);
    expect(titles.filter((name) => !FLAWS.some(([, title]) => name.includes(title)))).toEqual([]);
  });
});
