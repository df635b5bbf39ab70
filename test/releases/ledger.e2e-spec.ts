import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it } from '@jest/globals';
import { NestFactory } from '@nestjs/core';
import * as main from '../../src/idempotency/index.js';
import * as pg from '../../src/idempotency/pg/index.js';
import { WorkOperations } from '../../src/idempotency/workflows/unfinished-work.js';
import { DatabaseHost, type TestDatabase } from '../support/test-database.js';
import { eventually } from '../support/waiting.js';
import { CHECKOUT, RUNS, startOnLedger, type LedgerRecording } from './ledger-scenario.js';
import { FIXTURES } from './recording.js';

const SCHEMA = 'onceward_ledger';
const neverRuns = () => Promise.reject(new Error('it ran again'));

const WITH_LEDGER = FIXTURES.filter(({ hasPgLedger }) => hasPgLedger);

describe.each(WITH_LEDGER)("what $release left in PgLedger's tables", (fixtures) => {
  const recorded: LedgerRecording = JSON.parse(fixtures.read('ledger.json.gz').toString());
  let host: DatabaseHost;
  let database: TestDatabase;
  let app: Awaited<ReturnType<typeof startOnLedger>>;

  async function start(handlers?: Parameters<typeof startOnLedger>[2]) {
    return (app = await startOnLedger({ ...main, ...pg, NestFactory }, database.url, handlers));
  }

  beforeAll(async () => {
    host = await DatabaseHost.start('postgres');
  }, 300_000);
  beforeEach(async () => {
    database = await host.create();
    await database.query(fixtures.read('ledger.sql.gz').toString());
    // PostgreSQL's clock can't be set back, so the rows' ends move on.
    const age = `interval '${Date.now() - recorded.endedAt} milliseconds'`;
    for (const table of ['receipts', 'keys']) {
      await database.query(`update ${SCHEMA}.${table} set expires_at = expires_at + ${age}`);
    }
  });
  afterEach(() => app?.stop());
  afterAll(() => host?.stop());

  it.each(['with', 'without'])(
    "replays and compares every run, %s the store's rows",
    async (how) => {
      if (how === 'without') await database.query(`delete from ${SCHEMA}.keys`);
      const { once } = await start();
      for (const [at, run] of RUNS.entries()) {
        expect(await once.run(run, neverRuns)).toEqual({
          value: recorded.values[at],
          replayed: true,
        });
        await expect(once.run({ ...run, input: 'another' }, neverRuns)).rejects.toMatchObject({
          code: 'parameters_mismatch',
        });
      }
    },
  );

  it('lists the steps that were done, goes on after them, and passes on the same key', async () => {
    const { once, app } = await start();
    const list = () => app.get(WorkOperations).list({ tenantId: 'acme', limit: 50, offset: 0 });
    expect(await list()).toMatchObject([
      {
        ...{ name: 'RUN checkout', key: 'cart', userId: 'ada', state: 'waiting' },
        ...{ resumesByItself: false, steps: [{ name: 'reserve' }, { name: 'quote' }] },
      },
    ]);
    const { value } = await once.run(CHECKOUT, async () => [
      await once.step('reserve', neverRuns),
      await once.call('quote', neverRuns),
      await once.call('charge', (key) => key),
    ]);
    expect(value).toEqual([{ order: 7 }, 12.5, recorded.chargeKey]);
    expect(await list()).toEqual([]);
  });

  it('hands over the waiting messages in order, and a dead one once it is retried', async () => {
    const handled: object[] = [];
    const note = ({ id, payload }: main.OutboxMessage) => handled.push({ id, payload });
    const { outbox } = await start({ mail: note, sms: note });
    const added = { id: await outbox.add('mail', 4, { group: 'ada' }), payload: 4 };
    await eventually(() => expect(handled).toEqual([...recorded.mails, added]));

    expect(await outbox.listDead()).toMatchObject([recorded.dead]);
    await outbox.retry(recorded.dead.id);
    await eventually(() => expect(handled.at(-1)).toEqual(recorded.dead));
  });
});
