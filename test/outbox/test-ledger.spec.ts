import { afterEach, describe, expect, it } from '@jest/globals';
import { Controller, Injectable, Post } from '@nestjs/common';
import {
  IdempotencyService,
  Idempotent,
  Outbox,
  OutboxHandler,
} from '../../src/idempotency/index.js';
import { PermanentError, Postponed, Workflow } from '../../src/idempotency/index.js';
import {
  describeLedgerContract,
  describeOutboxContract,
} from '../../src/idempotency/testing/index.js';
import { TestLedger } from '../../src/idempotency/testing/index.js';
import { Host } from '../module/host.js';
import { Gate } from '../support/waiting.js';

describeLedgerContract('TestLedger', { createLedger: () => new TestLedger(), describe, it });
describeOutboxContract('TestLedger', { createLedger: () => new TestLedger(), describe, it });

afterEach(() => Host.stopAll());

const away = () => Promise.reject(new Error('away'));

/** `acts` replaces what a step, an undo or the mail does after it has been noted in `log`. */
async function start(acts: Record<string, () => unknown> = {}) {
  const ledger = new TestLedger();
  const log: string[] = [];
  const keys = new Set<string>();
  const act = async (name: string) => void (log.push(name), await acts[name]?.());

  @Injectable()
  class Checkout {
    constructor(
      private readonly once: IdempotencyService,
      private readonly outbox: Outbox,
    ) {}

    @Workflow('checkout', { attempts: 3, retryDelayMs: () => 3_600_000 })
    pay() {
      return this.steps();
    }

    async steps() {
      try {
        await this.once.step('reserve', () => act('reserve'), { undo: () => act('release') });
        await this.once.call('charge', (key) => (keys.add(key), act('charge')), {
          undo: () => act('refund'),
        });
        await this.once.step('confirm', () =>
          this.outbox.add('mail', 7).then(() => act('confirm')),
        );
        return 'paid';
      } catch (error) {
        log.push('catch');
        throw error;
      }
    }

    @Workflow('parallel')
    async both() {
      const branch = (name: string) =>
        this.once.call(name, () => act(name)).finally(() => log.push(`after ${name}`));
      await Promise.all([branch('slow'), branch('quick')]);
    }

    @OutboxHandler('mail')
    mail() {
      return act('mail');
    }
  }

  @Controller()
  class Routes {
    constructor(private readonly checkout: Checkout) {}

    @Post('workflow')
    workflow() {
      return this.checkout.pay();
    }

    @Post('steps')
    @Idempotent({ steps: true })
    steps() {
      return this.checkout.steps();
    }
  }

  const options = { store: 'memory' as const, receipts: ledger };
  const host = await Host.start({ options, controllers: [Routes], providers: [Checkout] });
  const states = () =>
    host.events.flatMap((event) => (event.type === 'workflow' ? event.state : []));
  return { ledger, log, keys, host, states, checkout: host.app.get(Checkout) };
}

describe('TestLedger', () => {
  it.each([
    ['reserve', 'reserve', 'charge confirm mail'],
    ['charge', 'reserve charge', 'charge confirm mail'],
    ['confirm', 'reserve charge confirm', 'mail'],
  ])('dies after %s, and a drain finishes the work', async (step, before, after) => {
    const { ledger, log, keys, checkout } = await start();
    ledger.crashAfter(step);
    await expect(checkout.pay()).rejects.toThrow(`TestLedger crashed after the step "${step}"`);
    expect(log.splice(0).join(' ')).toBe(before);
    await ledger.drain();
    expect([log.join(' '), keys.size, ledger.messages]).toEqual([after, 1, []]);
  });

  it.each(['/workflow', '/steps'])(
    "lets a client's retry of %s go on, then replays",
    async (path) => {
      const { ledger, log, host } = await start();
      ledger.crashAfter('reserve');
      const statuses = [];
      for (let n = 0; n < 3; n++) statuses.push((await host.send({ path })).status);
      expect([statuses, log.join(' ')]).toEqual([[500, 201, 201], 'reserve charge confirm']);
      expect(ledger.messages).toEqual([{ topic: 'mail', payload: 7 }]);
    },
  );

  it('stops every branch of a dead run', async () => {
    const gate = new Gate();
    const { ledger, log, checkout } = await start({ slow: () => gate.pass() });
    ledger.crashAfter('quick');
    await expect(checkout.both()).rejects.toThrow('crashed');
    gate.open();
    await new Promise(setImmediate);
    expect(log.splice(0).sort()).toEqual(['quick', 'slow']);
    await ledger.drain();
    expect(log.sort()).toEqual(['after quick', 'after slow', 'quick', 'slow']);
  });

  it.each([
    ['charge', ['refund', 'refund', 'release']],
    ['reserve', ['refund', 'release']],
  ])("dies after the undo of %s, and rolls back the failed step's message", async (step, undos) => {
    const confirm = () => Promise.reject(new PermanentError('sold out'));
    const { ledger, log, checkout, states } = await start({ confirm });
    ledger.crashAfterUndo(step);
    await expect(checkout.pay()).rejects.toThrow('crashed after the undo');
    await ledger.drain();
    expect(log.filter((name) => /refund|release|mail/.test(name))).toEqual(undos);
    expect(states().at(-1)).toBe('undone');
  });

  it('dies after a handler, which then runs again', async () => {
    const { ledger, log, host } = await start();
    await host.app.get(Outbox).add('mail', 1, { at: new Date(Date.now() + 1e9) });
    await host.app.get(Outbox).add('unhandled');
    ledger.crashAfter('mail');
    await ledger.drain();
    expect([log, ledger.messages]).toEqual([['mail', 'mail'], [{ topic: 'unhandled' }]]);
  });

  it('leaves alone a workflow that is running', async () => {
    const gate = new Gate();
    const { ledger, log, checkout } = await start({ charge: () => gate.pass() });
    const paying = checkout.pay();
    await gate.reached;
    await ledger.drain();
    gate.open();
    expect([await paying, log.join(' ')]).toEqual(['paid', 'reserve charge confirm']);
  });

  it('names a crash that never happened, and a drain that would never end', async () => {
    const { ledger, checkout } = await start({ mail: () => Promise.reject(new Postponed(1)) });
    ledger.crashAfter('chrage');
    await expect(ledger.drain()).rejects.toThrow('Nothing crashed after the step "chrage"');
    await checkout.pay();
    await expect(ledger.drain()).rejects.toThrow('keeps postponing');
  });
});

describe('a workflow is announced as failed once', () => {
  it('when its attempts have thrown', async () => {
    const { ledger, log, checkout, states } = await start({ charge: away });
    await expect(checkout.pay()).rejects.toThrow('away');
    await ledger.drain();
    expect(log.filter((name) => name === 'charge')).toHaveLength(3);
    expect(states().filter((state) => state === 'failed')).toHaveLength(1);
  });

  it('when its processes have died', async () => {
    const { ledger, checkout, host, states } = await start();
    for (let n = 0; n < 6; n++) ledger.crashAfter('charge');
    await expect(checkout.pay()).rejects.toThrow('crashed');
    await ledger.drain();
    const [row] = await ledger.work.list({ tenantId: 'default', limit: 1, offset: 0 });
    expect(row).toMatchObject({
      state: 'failed',
      error: expect.stringContaining('processes died'),
    });
    expect(states()).toEqual([...Array(6).fill('running'), 'failed']);
    expect(host.events.at(-1)).toMatchObject({ id: row!.id, method: 'WORKFLOW', path: 'checkout' });
  });
});
