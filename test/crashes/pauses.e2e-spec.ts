import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { ENGINES_AND_POOLER, inThisRun } from '../support/cms-suite.js';
import { IN_PROGRESS, preload, RAN, Scene, TYPES, Write, type HaltPoint } from './scene.js';

describe.each(inThisRun(ENGINES_AND_POOLER))(
  'a server that is paused past its claim, on %s',
  (engine) => {
    const scene = new Scene(engine, { env: { IDEMPOTENCY_AUTO_METHODS: 'POST,PUT' } });
    const { suite } = scene;
    let sleeper: CmsProcess;

    const startSleeper = (DATABASE_URL: string) =>
      suite.replica({
        nodeArgs: preload('halts.mjs'),
        env: { DATABASE_URL, IDEMPOTENCY_LOCK_TTL: '300ms' },
      });
    beforeAll(async () => {
      // However slow the machine, its locks last until the test wakes it.
      const timeout = engine === 'sqlite' ? '' : '?idle_in_transaction_session_timeout=600000';
      sleeper = await startSleeper(suite.database.url + timeout);
    });
    afterEach(() => sleeper.signal('SIGCONT'));

    /** Gives the way to wake it, which gives its answer. */
    async function pause(write: Write, cms = sleeper) {
      const { answer } = await write.sendUntilHalted(cms);
      await write.until('free');
      return () => {
        cms.signal('SIGCONT');
        return answer;
      };
    }

    async function expectToLose(point: HaltPoint, type: string) {
      const write = scene.write(point, type);
      const wake = await pause(write);
      const winner = await write.send();

      expect(winner).toMatchObject(RAN);
      await write.expectOnce(winner, await wake(), await write.send(), await write.send(sleeper));
    }

    describe.each(TYPES)('writing an %s', (type) => {
      it("and holding no lock, rolls back and gives its successor's answer", () =>
        expectToLose('before-route', type));

      it('and woken while its successor waits for its locks, answers for both', async () => {
        const write = scene.write('before-commit', type);
        const wake = await pause(write);
        const loser = write.send();
        await (engine === 'sqlite' ? write.until('held') : scene.untilBlocked(1));

        await write.expectOnce(await wake(), await loser, await write.send());
      });
    });

    it('and holding a unique value, has its successor told to try again, not that it is taken', async () => {
      const write = scene.write('before-receipt', 'invoice');
      const wake = await pause(write);

      expect(await write.send()).toMatchObject(IN_PROGRESS);
      expect(await write.stateInStore()).toBe('free');
      await write.expectOnce(await wake(), await write.send());
    });

    if (engine === 'sqlite') return;

    it("with its rows written but not its receipt, is stopped by its successor's", () =>
      expectToLose('before-receipt', 'order'));

    it('and holding a row, has every successor in the queue for it told to try again', async () => {
      const { id } = await ok(scene.write().send());
      const path = `/api/v1/content/order/${id}`;
      const update = new Write(suite, scene.newKey('before-commit'), path, 'PUT');
      const wake = await pause(update);

      const first = update.send();
      await scene.untilBlocked(1);
      await scene.redis.flushall();
      expect(await Promise.all([first, update.send()])).toMatchObject([IN_PROGRESS, IN_PROGRESS]);

      await update.expectOnce(await wake(), await update.send());
      expect(await ok(suite.root.get(`${path}/revisions`))).toHaveLength(1);
    });

    it('for good, loses its locks, and its write with them', async () => {
      const write = scene.write('before-commit', 'invoice');
      const wake = await pause(write, await startSleeper(suite.database.url));
      const winner = await write.retry();

      expect(winner).toMatchObject(RAN);
      await write.expectOnce(winner, await wake());
    });
  },
);
