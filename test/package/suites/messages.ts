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
      const options = { host: '127.0.0.1', port: broker?.port ?? (await freePort()) };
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
    host.serve('noEffect');

    it('is reported at boot, with the class, the method and what to use', async () => {
      expect((await host.call('errors')).sort()).toEqual([
        expect.stringMatching(/MisplacedMessages\.charge.*key/),
        expect.stringMatching(/MisplacedMessages\.paid.*key/),
        expect.stringMatching(/MisplacedQuery\.isOpen.*mutation/i),
        expect.stringMatching(/MisplacedService\.createInvoice.*IdempotencyService\.run/),
      ]);
    });
  });
}
