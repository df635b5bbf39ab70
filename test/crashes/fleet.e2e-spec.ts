import { expect, it } from '@jest/globals';
import { compare, readVersions, type Answers } from '../chaos/comparison.js';
import { ok, type Answer } from '../support/api-client.js';
import { Certificate } from '../support/certificate.js';
import { startSentinelGroup } from '../support/redis-topologies.js';
import { eventually } from '../support/waiting.js';
import { KEYS, RAN, Scene, UNAVAILABLE } from './scene.js';

const CLIENTS = 8;
const TEST_MS = 240_000;

// The drain is all the time that the test has to take a replica out of service.
const scene = new Scene('postgres', { env: { SHUTDOWN_DRAIN: '4s' } });
const { suite } = scene;

it(
  'loses no answer and leaves no key held in a rolling restart under load',
  async () => {
    const replicas = [suite.cms, await suite.replica()];
    const inService = new Set(replicas);
    const answers: Answers = new Map();
    const failures: unknown[] = [];
    let rolling = true;

    // Nothing is retried: a request that was sent to a replica in service must be answered.
    const clients = Array.from({ length: CLIENTS }, async (_, n) => {
      while (rolling) {
        const write = scene.write('rolling');
        const record = (answer: Answer) => answers.set(write.key, [answer]);
        await write.send([...inService][n % inService.size]).then(record, (e) => failures.push(e));
      }
    });
    const moreWrites = () => {
      const before = answers.size;
      return eventually(() => expect(answers.size).toBeGreaterThan(before + 2 * CLIENTS));
    };
    try {
      for (const replica of replicas) {
        await moreWrites();
        replica.signal('SIGTERM');
        await eventually(() => expect(ok(replica.anonymous.get('/readyz'))).rejects.toThrow());
        inService.delete(replica);
        expect(await replica.exited).toBe(0);
        await replica.restart();
        inService.add(replica);
      }
      await moreWrites();
    } finally {
      rolling = false;
      await Promise.all(clients);
    }

    expect(failures).toEqual([]);
    const findings = compare(answers, await readVersions(suite.database));
    expect(findings).toMatchObject({ duplicates: [], lost: [], failed: [] });
    const stats = await ok(suite.root.get(`${KEYS}/stats`));
    expect(stats).toMatchObject({ completed: answers.size, in_flight: 0 });
  },
  TEST_MS,
);

it(
  'keeps each answer through a Sentinel failover, also one that the new master never had',
  async () => {
    const tls = new Certificate();
    const group = await startSentinelGroup({ password: 'data', tls }, 'watch');
    try {
      const cms = await suite.replica({
        env: {
          REDIS_URL: `rediss+sentinel://:data@127.0.0.1:${group.sentinel.port}/main?sentinel_password=watch`,
          NODE_EXTRA_CA_CERTS: tls.file,
        },
      });
      const [copied, uncopied, during] = [scene.write(), scene.write(), scene.write()];
      const copiedAnswer = await copied.send(cms);
      const records = (key: string) => group.replica.command('KEYS', `*${key}`);
      await eventually(async () => expect(await records(copied.key)).toHaveLength(1));

      // The replica can't sign in to its master again, so it misses what follows.
      await group.replica.command('CONFIG', 'SET', 'masterauth', 'wrong');
      await group.master.command('CLIENT', 'KILL', 'TYPE', 'replica');
      const uncopiedAnswer = await uncopied.send(cms);
      await group.master.kill();
      expect(await during.send(cms)).toMatchObject(UNAVAILABLE);

      const retry = await during.retry(cms);
      expect(retry).toMatchObject(RAN);
      await during.expectOnce(retry);
      expect(await records(uncopied.key)).toEqual([]);
      await copied.expectOnce(copiedAnswer, await copied.retry(cms));
      await uncopied.expectOnce(uncopiedAnswer, await uncopied.retry(cms));
    } finally {
      await group.stop();
      tls.remove();
    }
  },
  TEST_MS,
);
