import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { APP_INTERCEPTOR } from '@nestjs/core';
import { first, merge, mergeMap, retry, Subject, take, throwError, timeout } from 'rxjs';
import { IdempotencyEvents } from '../../src/idempotency/index.js';
import { eventually, Gate } from '../support/waiting.js';
import { expectRefusal, expectReplayOf } from './client.js';
import { hostsOn, STORES, type Host } from './host.js';

const patient = { headers: { prefer: 'respond-async, wait=20' } };

const outer = (operator: any) => ({
  providers: [
    {
      provide: APP_INTERCEPTOR,
      useValue: { intercept: (_: any, next: any) => next.handle().pipe(operator) },
    },
  ],
});

function gated(host: Host, answer: (response: any) => unknown = () => 'done') {
  const gate = new Gate();
  host.handler = (_, response) => gate.pass().then(() => answer(response));
  return gate;
}

describe.each(STORES)('holding a key, on the %s store', (store) => {
  const hosts = hostsOn(store);

  it('keeps the key of a handler that takes three lock TTLs, and warns once', async () => {
    // A pause of two thirds of the TTL lets the claim lapse.
    const options = { lockTtl: '2s' };
    const [host, other] = [await hosts.start({ options }), await hosts.start({ options })];
    const gate = gated(host);
    const hangUp = new AbortController();
    const first = host.send({ signal: hangUp.signal }).catch(() => {});
    await gate.reached;
    hangUp.abort();
    await first;
    for (const until = Date.now() + 6000; Date.now() < until; await sleep(100)) {
      expectRefusal(await other.send(), 409, 'in_progress');
    }
    gate.open();
    expect((await other.send(patient)).text).toBe('done');
    expect(host.runs + other.runs).toBe(1);
    const warnings = other.logs.filter((line) => line.includes('outlived its lock'));
    expect(warnings).toEqual([expect.stringContaining('IDEMPOTENCY_LOCK_TTL')]);
  });

  it("stops renewing at the maximum age, and then can't overwrite its successor", async () => {
    const host = await hosts.start({ options: { lockTtl: '100ms', lockMaxAge: '200ms' } });
    const other = await hosts.start();
    const gate = gated(host, () => 'late');
    const late = host.send();
    await gate.reached;
    const successor = await other.send(patient);
    gate.open();
    expect((await late).text).toBe('late');
    expectReplayOf(successor, await host.send());
    expect(host.events.map(({ type }) => type)).toContain('claim_lost');
  });

  it('saves the answer of a lapsed claim that nobody took', async () => {
    const host = await hosts.start({ options: { lockTtl: '50ms', lockMaxAge: '50ms' } });
    const gate = gated(host);
    const late = host.send();
    await gate.reached;
    await eventually(async () => expect((await host.admin('/stats')).json.total).toBe(0));
    gate.open();
    expectReplayOf(await late, await host.send());
  });

  it('does not save a request whose key was deleted while it ran', async () => {
    const host = await hosts.start();
    const gate = gated(host);
    const running = host.send();
    await gate.reached;
    await host.admin('/K', { method: 'DELETE' });
    gate.open();
    expect((await running).text).toBe('done');
    expect((await host.send()).replayed).toBe('false');
  });

  it('saves the answer of a request without a client before it shuts down', async () => {
    const [host, other] = [await hosts.start(), await hosts.start()];
    const gate = gated(host);
    const hangUp = new AbortController();
    const running = host.send({ signal: hangUp.signal }).catch(() => {});
    await gate.reached;
    hangUp.abort();
    await running;
    expect(host.app.get(IdempotencyEvents).keysInFlight).toBe(1);
    const stopped = host.stop();
    await sleep(50);
    gate.open();
    await stopped;
    expect((await other.send()).text).toBe('done');
  });

  describe('with Prefer: wait', () => {
    it('gives a waiter on another instance the first answer', async () => {
      const [host, other] = [await hosts.start(), await hosts.start()];
      const gate = gated(host);
      const first = host.send();
      await gate.reached;
      const waiting = other.send(patient);
      expectRefusal(await other.send({ headers: { prefer: 'wait=1' } }), 409, 'in_progress');
      gate.open();
      expectReplayOf(await first, await waiting);
    });

    it('runs one waiter after a 5xx', async () => {
      const [host, other] = [await hosts.start(), await hosts.start()];
      const gate = gated(host, () => Promise.reject(new Error('broken')));
      const first = host.send();
      await gate.reached;
      const waiting = Array.from({ length: 10 }, () => other.send(patient));
      await other.send();
      gate.open();
      expect((await first).status).toBe(500);
      const replies = await Promise.all(waiting);
      expect(new Set(replies.map(({ status, text }) => `${status} ${text}`)).size).toBe(1);
      expect([replies[0].status, other.runs]).toEqual([201, 1]);
    });
  });

  describe('behind an interceptor that stops waiting', () => {
    async function timedOut(answer: (response: any) => unknown) {
      const timeUp = new Subject<void>();
      const giveUp = (source: any) =>
        merge(source, timeUp.pipe(mergeMap(() => throwError(() => new Error('time is up'))))).pipe(
          take(1),
        );
      const host = await hosts.start(outer(giveUp));
      const gate = gated(host, answer);
      const first = host.send();
      await gate.reached;
      timeUp.next();
      expect((await first).status).toBe(500);
      expectRefusal(await host.send(), 409, 'in_progress');
      gate.open();
      return host;
    }

    it('holds the key while the handler runs, and does not run it again once it succeeded', async () => {
      const host = await timedOut(() => 'done');
      const retry = await host.send(patient);
      expectRefusal(retry, 410, 'answer_not_kept');
      expect([retry.json.original_status, host.runs]).toEqual([201, 1]);
    });

    it('takes a handler that then finds its client answered for one that succeeded', async () => {
      const host = await timedOut((response) => response.json('done'));
      expectRefusal(await host.send(patient), 410, 'answer_not_kept');
    });

    it('lets retry() run a failed handler again, and stores what came of that', async () => {
      const host = await hosts.start(outer(retry(1)));
      host.handler = () => (host.runs === 1 ? Promise.reject(new Error('broken')) : 'second');
      const first = await host.send();
      expect([first.status, first.text]).toEqual([201, 'second']);
      expectReplayOf(first, await host.send());
    });

    it('frees the key once the handler failed', async () => {
      const host = await timedOut(() => Promise.reject(new Error('broken')));
      host.handler = () => 'second';
      expect((await host.send(patient)).text).toBe('second');
    });

    it('records the answer that an operator took as its only value', async () => {
      const host = await hosts.start(outer(first()));
      expectReplayOf(await host.send(), await host.send());
    });
  });

  it.each([408, 503])("does not take a timeout middleware's %i for the route's", async (status) => {
    const responses: any[] = [];
    const remember = (_: any, response: any, next: any) => responses.push(response) && next();
    const host = await hosts.start({ configure: (app) => app.use(remember) });
    const gate = gated(host);
    const first = host.send();
    await gate.reached;
    responses[0].status(status).send('time is up');
    expect((await first).status).toBe(status);
    expectRefusal(await host.send(), 409, 'in_progress');
    gate.open();
    expectRefusal(await host.send(patient), 410, 'answer_not_kept');
  });

  it("frees the key after a route's own 503", async () => {
    const host = await hosts.start();
    host.handler = async (_, response) => void response.sendStatus(host.runs === 1 ? 503 : 200);
    const send = async () => (await host.send({ path: '/raw' })).status;
    expect([await send(), await send()]).toEqual([503, 200]);
  });

  it('keeps the key held after a timeout() nearer to the handler', async () => {
    const intercept = (_: any, next: any) => next.handle().pipe(timeout(200));
    const host = await hosts.start({
      configure: (app) => app.useGlobalInterceptors({ intercept }),
    });
    gated(host);
    expect((await host.send()).status).toBe(500);
    expectRefusal(await host.send(), 409, 'in_progress');
  });
});
