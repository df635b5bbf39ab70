import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { untilStopped } from '../../support/child-process.js';
import { PostgresServer, queryPostgres } from '../../support/postgres-server.js';
import { RedisServer } from '../../support/redis-server.js';
import { eventually } from '../../support/waiting.js';
import type { Installation } from '../support/installation.js';
import { kill } from '../support/project.js';
import type { Remote } from '../support/remote.js';

const AMOUNT = 10;

export function describeWorkers(installation: Installation) {
  describe('workers with a ledger', () => {
    const workers: Remote[] = [];
    let postgres: PostgresServer;
    let store: RedisServer;
    let queue: RedisServer;
    let database: string;
    let survivor: Remote;

    async function startWorker() {
      const env = { DATABASE_URL: database, REDIS_URL: store.url, QUEUE_PORT: String(queue.port) };
      const worker = installation.start('dist/worker.js', env);
      workers.push(worker);
      await worker.call('ready');
      return worker;
    }

    const invoicesOf = (order: string) =>
      queryPostgres(database, 'select id from invoices where order_id = $1', [order]);

    /** Runs it as a queue would: again after a refusal. */
    const retry = (order: string) =>
      eventually(async () => {
        const result = await survivor.call('run', order, AMOUNT);
        expect(result.error).toBeUndefined();
        return result;
      }, 60_000);

    beforeAll(async () => {
      [store, queue] = [await RedisServer.start(), await RedisServer.start()];
      postgres = await PostgresServer.start();
      database = await postgres.createDatabase();
      await queryPostgres(database, 'create table invoices (id text, order_id text)');
      survivor = await startWorker();
    });
    afterAll(async () => {
      await Promise.all(workers.map(({ child }) => kill(child)));
      await Promise.all([postgres.stop(), store.stop(), queue.stop()]);
    });

    it('replay a run after Redis has lost it, and refuse other input', async () => {
      const order = randomUUID();
      const { value } = await retry(order);
      await store.flushall();
      expect(await retry(order)).toEqual({ value, replayed: true });
      expect(await survivor.call('run', order, 11)).toEqual({ error: 'parameters_mismatch' });
      expect(await invoicesOf(order)).toEqual([value]);
    });

    it('run two operations that share a key', async () => {
      const order = randomUUID();
      await retry(order);
      expect(await survivor.call('run', order, AMOUNT, 'copy')).toMatchObject({ replayed: false });
    });

    it('roll back a run that throws, and free its key', async () => {
      const order = randomUUID();
      expect(await survivor.call('run', order, -1)).toEqual({ error: 'RangeError' });
      const { value } = await survivor.call('run', order, AMOUNT);
      expect(await invoicesOf(order)).toEqual([value]);
    });

    it.each([
      ['before-work', false],
      ['before-receipt', false],
      ['before-commit', false],
      ['after-commit', true],
    ])('commit a run once when the first is killed %s', async (point, replayed) => {
      const [order, victim] = [randomUUID(), await startWorker()];
      await victim.call('haltAt', point, 'SIGKILL');
      await expect(victim.call('run', order, AMOUNT)).rejects.toThrow('SIGKILL');
      const result = await retry(order);
      expect(result.replayed).toBe(replayed);
      expect(await invoicesOf(order)).toEqual([result.value]);
    });

    it('commit a run once when the first is paused past its lease, and goes on', async () => {
      const [order, sleeper] = [randomUUID(), await startWorker()];
      await sleeper.call('haltAt', 'before-receipt', 'SIGSTOP');
      const late = sleeper.call('run', order, AMOUNT);
      await untilStopped(sleeper.child.pid!);
      const { value, replayed } = await retry(order);
      sleeper.child.kill('SIGCONT');
      expect(replayed).toBe(false);
      expect(await late).toEqual({ value, replayed: true });
      expect(await invoicesOf(order)).toEqual([value]);
    });

    it.each(['before-commit', 'after-commit'])(
      "finish the job of the docs' BullMQ recipe once when its worker is killed %s",
      async (point) => {
        const sale = { orderId: randomUUID(), amount: AMOUNT };
        const [victim, heir] = await Promise.all([startWorker(), startWorker()]);
        await victim.call('haltAt', point, 'SIGKILL');
        await victim.call('takeJobs');
        const [job] = await Promise.all([heir.call('addJob', sale), once(victim.child, 'exit')]);
        expect(victim.child.signalCode).toBe('SIGKILL');

        const queuedAgain = await heir.call('addJob', sale);
        await heir.call('takeJobs');
        for (const id of [job, queuedAgain]) {
          await eventually(async () => {
            expect([await heir.call('resultOf', id)]).toEqual(await invoicesOf(sale.orderId));
          }, 60_000);
        }
        await kill(heir.child);
      },
    );
  });
}
