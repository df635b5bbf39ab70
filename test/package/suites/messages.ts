import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { freePort } from '../../support/network.js';
import { RedisServer } from '../../support/redis-server.js';
import { Job, type Host } from '../support/host.js';

const CHARGE = { command: 'charge' };
/** The values of Nest's `Transport`. */
const TRANSPORTS = { TCP: 0, Redis: 1 };

export function describeMessages(host: Host) {
  describe.each(['TCP', 'Redis'] as const)('messages over %s', (name) => {
    let store: RedisServer;
    let broker: RedisServer | undefined;
    let transporter: object;

    beforeAll(async () => {
      store = await RedisServer.start();
      broker = name === 'Redis' ? await RedisServer.start() : undefined;
      const options = {
        host: '127.0.0.1',
        port: broker?.port ?? (await freePort()),
        wildcards: true,
      };
      transporter = { transport: TRANSPORTS[name], options, inherit: true };
    });
    host.serve('messages', '', () => ({ transporter, options: { redisUrl: store.url } }));
    afterAll(() => Promise.all([store.stop(), broker?.stop()]));

    const deliver =
      (command: string) =>
      (pattern: unknown, job: Job, more = {}) =>
        host.call(command, transporter, pattern, { id: job.key, ...more });
    const [send, emit] = [deliver('sendMessage'), deliver('emitEvent')];

    it('runs a message once, and gives a repeat its reply', async () => {
      const job = new Job(host);
      const first = await send(CHARGE, job);
      expect(first).toEqual([{ receipt: expect.any(String), at: expect.any(String) }]);
      expect(await send(CHARGE, job)).toEqual(first);
      expect(await job.runs()).toBe(1);
    });

    it('keeps two patterns with one key apart, and replays every value of a reply', async () => {
      const job = new Job(host);
      await send(CHARGE, job);
      const first = await send('refund', job);
      expect(first).toEqual(['started', expect.any(String)]);
      expect(await send('refund', job)).toEqual(first);
      expect(await job.runs()).toBe(2);
    });

    it('refuses with a code: no key, a key in use, and another payload', async () => {
      const job = new Job(host);
      const refusal = (code: string) => ({ error: { code } });
      expect(await send(CHARGE, job, { id: undefined })).toMatchObject(refusal('key_required'));
      await job.hold();
      const first = send(CHARGE, job);
      await job.until({ waiting: true });
      expect(await send(CHARGE, job)).toMatchObject(refusal('in_progress'));
      await job.release();
      await first;
      expect(await send(CHARGE, job, { amount: 2 })).toMatchObject(refusal('parameters_mismatch'));
      expect(await job.runs()).toBe(1);
    });

    it('runs a message again after it threw', async () => {
      const job = new Job(host);
      const charge = () => send(CHARGE, job, { failsOnce: true });
      expect(await charge()).toMatchObject({ error: { message: 'the first run fails' } });
      expect(await charge()).toEqual(await charge());
      expect(await job.runs()).toBe(2);
    });

    it('runs a handler without the decorator each time', async () => {
      const job = new Job(host);
      expect(await send('unmarked', job)).not.toEqual(await send('unmarked', job));
    });

    it('runs each handler of an event once', async () => {
      const job = new Job(host);
      await emit('shipped', job);
      await job.until({ events: ['ran', 'ran'] });
      await emit('shipped', job);
      await job.until({ events: ['ran', 'ran', 'replayed', 'replayed'], runs: 2 });
    });

    if (name === 'Redis') {
      it('runs an event once for each topic under one wildcard', async () => {
        const job = new Job(host);
        await emit('user.created', job);
        await emit('user.deleted', job);
        await job.until({ events: ['ran', 'ran'] });
        await emit('user.deleted', job);
        await job.until({ events: ['ran', 'ran', 'replayed'], runs: 2 });
      });
    }

    it.each([
      ['replays it', false, ['ran', 'replayed'], 1],
      ['runs if that one fails', true, ['ran', 'ran'], 2],
    ])(
      'makes an event wait for the one that holds its key, and %s',
      async (_, failsOnce, events, runs) => {
        const job = new Job(host);
        await job.hold();
        await emit('paid', job, { failsOnce });
        await job.until({ waiting: true });
        await emit('paid', job, { failsOnce });
        await job.until({ arrivals: 2, runs: 1 });
        await job.release();
        await job.until({ events, runs });
        await host.call('errors');
      },
    );

    it('makes an event wait for a store that is away, and refuses a message', async () => {
      const [event, message] = [new Job(host), new Job(host)];
      await store.kill();
      await emit('paid', event);
      await event.until({ arrivals: 1 });
      expect(await send(CHARGE, message)).toMatchObject({ error: { code: 'store_unavailable' } });
      expect(await event.runs()).toBe(0);
      await store.restart();
      await event.until({ events: ['ran'], runs: 1 });
    });
  });

  describe('Kafka and gRPC', () => {
    let store: RedisServer;
    let url: string;
    beforeAll(async () => {
      store = await RedisServer.start();
      url = `127.0.0.1:${await freePort()}`;
    });
    host.serve('brokers', '', () => ({ transporter: { url }, options: { redisUrl: store.url } }));
    afterAll(() => store.stop());

    const consume = (...args: unknown[]) => host.call('consume', ...args);

    // Nest 11 matches no topic against a regular expression.
    if (host.installation.version.nest >= 12) {
      it('runs an id once for each topic that a regular expression matches', async () => {
        const job = new Job(host);
        for (const topic of ['orders.eu', 'refunds.eu', 'orders.us', 'orders.eu']) {
          await consume(topic, { id: job.key });
        }
        await job.until({ events: ['ran', 'ran', 'ran', 'replayed'], runs: 3 });
        expect(await consume('orders.eu', {})).toMatchObject({ committed: true });
        expect(await host.call('errors')).toEqual([expect.stringContaining('"orders.eu"')]);
      });
    }

    it('reports and commits a record that can never pass', async () => {
      const job = new Job(host);
      for (const message of [{ id: job.key }, { id: job.key, amount: 2 }, {}, null]) {
        expect(await consume('paid', message)).toMatchObject({ committed: true });
      }
      await job.until({ events: ['ran', 'refused'], runs: 1 });
      expect(await host.call('errors')).toEqual([
        expect.stringMatching(/BrokerController\.paid .*different request parameters/),
        expect.stringContaining('key required'),
        expect.stringContaining('key required'),
      ]);
    });

    it('sends heartbeats for a record that waits, and gives it up in a rebalance', async () => {
      const job = new Job(host);
      await job.hold();
      const first = consume('paid', { id: job.key });
      await job.until({ waiting: true });
      const waiting = consume('paid', { id: job.key });
      await job.until({ arrivals: 2 });
      expect(await consume('paid', { id: job.key }, true)).toMatchObject({ committed: false });
      await job.release();
      await first;
      const { committed, heartbeats } = await waiting;
      expect([committed, heartbeats > 0, await job.runs()]).toEqual([true, true, 1]);
      await host.call('errors');
    });

    it("refuses over gRPC with a status of gRPC's, and the code in the metadata", async () => {
      const job = new Job(host);
      const charge = (more = {}) => host.call('callGrpc', url, { id: job.key, ...more });
      await job.hold();
      const first = charge();
      await job.until({ waiting: true });
      expect(await charge()).toEqual({ status: 10, code: 'in_progress' });
      await job.release();
      expect(await first).toEqual({ receipt: expect.any(String) });
      expect(await charge()).toEqual(await first);
      expect(await charge({ amount: 2 })).toEqual({ status: 3, code: 'parameters_mismatch' });
      await store.kill();
      expect(await charge()).toEqual({ status: 14, code: 'store_unavailable' });
      await store.restart();
    });
  });

  // Nest then keeps global interceptors from the message handlers.
  describe('a hybrid application without inheritAppConfig', () => {
    let transporter: object;
    beforeAll(async () => {
      const options = { host: '127.0.0.1', port: await freePort() };
      transporter = { transport: TRANSPORTS.TCP, options, inherit: false };
    });
    host.serve('messages', '', () => ({ transporter, options: {} }));

    it('runs a message once', async () => {
      const job = new Job(host);
      const send = () => host.call('sendMessage', transporter, CHARGE, { id: job.key });
      expect(await send()).toEqual(await send());
      expect(await job.runs()).toBe(1);
    });
  });

  describe('@Idempotent() where it can have no effect', () => {
    it('stops the boot, with the class, the method and what to use', async () => {
      const problems = await host.start('noEffect').catch((error) => error.message);
      await host.call('errors');
      expect(
        problems
          .split('\n')
          .filter((line: string) => line.includes('no effect'))
          .sort(),
      ).toEqual([
        expect.stringMatching(/MisplacedMessages\.charge.*key/),
        expect.stringMatching(/MisplacedMessages\.paid.*key/),
        expect.stringMatching(/MisplacedQuery\.isOpen.*mutation/i),
        expect.stringMatching(/MisplacedService\.createInvoice.*IdempotencyService\.run/),
      ]);
    });
  });
}
