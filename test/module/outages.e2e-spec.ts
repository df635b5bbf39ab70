import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { IdempotencyEvents, IdempotencyHealthIndicator } from '../../src/idempotency/index.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf } from './client.js';
import { hostsOn, type Host } from './host.js';

const ready = async (host: Host) =>
  (await host.app.get(IdempotencyHealthIndicator).check()).idempotency.ready;
const untilReady = (host: Host) => eventually(async () => expect(await ready(host)).toBe(true));

describe('with Redis', () => {
  const hosts = hostsOn('redis');
  let proxy: TcpProxy;
  beforeEach(async () => void (proxy = await TcpProxy.start(hosts.redis.port)));
  afterEach(() => proxy.stop());

  const start = (options = {}) =>
    hosts.start({ options: { redisUrl: `redis://127.0.0.1:${proxy.port}`, ...options } });

  async function running(host: Host) {
    const gate = new Gate();
    host.handler = () => gate.pass().then(() => 'done');
    const reply = host.send();
    await gate.reached;
    return { finish: () => (gate.open(), reply) };
  }

  it('makes two round trips for a first use, one for a replay and none without a key', async () => {
    const host = await start();
    await host.send({ key: 'loads the scripts' });
    const roundTrips = async (call: object) => {
      let count = 0;
      proxy.onRequest = () => void count++;
      await host.send(call);
      return count;
    };
    expect([
      await roundTrips({}),
      await roundTrips({}),
      await roundTrips({ key: undefined }),
    ]).toEqual([2, 1, 0]);
  });

  it('reports the time of each store call', async () => {
    const host = await start();
    const calls: unknown[] = [];
    host.app
      .get(IdempotencyEvents)
      .subscribe((event) => event.type === 'store_call' && calls.push(event));
    await host.send();
    const succeeded = { failed: false, durationMs: expect.any(Number) };
    expect(calls).toMatchObject([
      { operation: 'claim', ...succeeded },
      { operation: 'finish', ...succeeded },
    ]);
  });

  it('refuses keys while it is down, serves all else, and runs the retry at once', async () => {
    const host = await hosts.start();
    await hosts.redis.kill();
    const refused = { error: 'idempotency store unavailable' };
    for (const reply of [
      await host.send(),
      await host.send({ method: 'GET' }),
      ...(await Promise.all(['', '/stats', '/K'].map((path) => host.admin(path)))),
      await host.admin('/K', { method: 'DELETE' }),
    ]) {
      expectRefusal(reply, 503, 'store_unavailable', refused);
    }
    expect([host.runs, await ready(host)]).toEqual([0, false]);
    expect((await host.send({ key: undefined })).status).toBe(201);
    await hosts.redis.restart();
    await untilReady(host);
    expect((await host.send()).replayed).toBe('false');
  });

  it('leaves no claim behind that timed out while it was frozen', async () => {
    const [host, other] = [await start(), await hosts.start()];
    await host.send({ key: 'loads the scripts' });
    hosts.redis.pause();
    const reply = await host.send();
    hosts.redis.resume();
    expectRefusal(reply, 503, 'store_unavailable');
    await untilReady(host);
    expect((await other.send({ headers: { prefer: 'wait=5' } })).replayed).toBe('false');
  });

  it('frees a claim whose reply was lost with its connection', async () => {
    // A timeout would free the claim before the test has seen it.
    const [host, other] = [await start({ storeTimeout: '20s' }), await hosts.start()];
    proxy.dropReplies = true;
    const reply = host.send();
    await eventually(async () => expect((await other.admin('/stats')).json.in_flight).toBe(1));
    proxy.cut();
    expectRefusal(await reply, 503, 'store_unavailable');
    proxy.dropReplies = false;
    proxy.cut();
    await untilReady(host);
    expect((await host.send()).replayed).toBe('false');
  });

  it('answers when the save fails, holds the key, and saves later', async () => {
    const [host, other] = [await start(), await hosts.start()];
    const request = await running(host);
    proxy.dropRequests = true;
    const first = await request.finish();
    expect([first.status, first.text]).toEqual([201, 'done']);
    expect(host.events.map(({ type }) => type)).toEqual(['save_failed', 'ran']);
    expectRefusal(await other.send(), 409, 'in_progress');
    proxy.dropRequests = false;
    proxy.cut();
    expectReplayOf(first, await other.send({ headers: { prefer: 'wait=20' } }));
    expect(other.runs).toBe(0);
  });

  it('saves into a Redis that died before the save and came back empty', async () => {
    const host = await hosts.start();
    const request = await running(host);
    await hosts.redis.kill();
    const first = await request.finish();
    await hosts.redis.restart();
    await untilReady(host);
    expectReplayOf(first, await host.send());
    expect(host.runs).toBe(1);
  });

  it('saves into a Redis that restarted empty while the route ran', async () => {
    const host = await hosts.start();
    const request = await running(host);
    await hosts.redis.restart();
    await untilReady(host);
    expectReplayOf(await request.finish(), await host.send());
  });

  it('takes back the key of a running request after an outage', async () => {
    const [host, other] = [await start({ lockTtl: '600ms' }), await hosts.start()];
    const request = await running(host);
    const inFlight = (count: number) =>
      eventually(async () => expect((await other.admin('/stats')).json.in_flight).toBe(count));
    proxy.dropRequests = true;
    await inFlight(0);
    proxy.dropRequests = false;
    proxy.cut();
    await inFlight(1);
    expectReplayOf(await request.finish(), await other.send());
  });
});
