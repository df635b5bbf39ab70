import { randomUUID } from 'node:crypto';
import { afterEach, beforeAll, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { Injectable, Scope, type INestApplicationContext, type Provider } from '@nestjs/common';
import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { throwError } from 'rxjs';
import { OutboxHandler } from '../../src/idempotency/index.js';
import { FakeLedger } from '../core/fake-ledger.js';
import { eventually } from '../support/waiting.js';
import { handlerOf, startApplication } from './application.js';
import { MemoryOutboxTable } from './memory-outbox-table.js';

const MIB = 1024 * 1024;

let table: MemoryOutboxTable;
let running: INestApplicationContext | undefined;

async function start(providers: Provider[] = [], hasTable = true) {
  const receipts = Object.assign(new FakeLedger(), { outbox: hasTable ? table : undefined });
  const { app, outbox } = await startApplication({ receipts }, providers);
  running = app;
  return outbox;
}

beforeEach(() => void (table = new MemoryOutboxTable()));
afterEach(async () => {
  await running?.close();
  running = undefined;
});

describe('Outbox.add', () => {
  it.each([
    [
      { at: new Date(0), text: 'a\0b\ud800' },
      { at: new Date(0).toJSON(), text: 'a\0b\ud800' },
    ],
    [null, null],
    [undefined, undefined],
  ])('gives the handler %j as it comes back from JSON', async (given, payload) => {
    const handle = jest.fn();
    const outbox = await start([handlerOf('mail', handle)]);
    const id = await outbox.add('mail', given, { group: 'g' });
    await eventually(() => expect(handle).toHaveBeenCalled());
    expect(handle.mock.calls).toEqual([[{ id, topic: 'mail', group: 'g', payload, attempt: 1 }]]);
  });

  it('writes format 1, and takes a payload of exactly the limit', async () => {
    const outbox = await start();
    await outbox.add('mail', { orderId: 7 });
    await outbox.add('mail', 'x'.repeat(MIB - 2));
    expect(table.rows[0]!.body).toBe('{"v":1,"payload":{"orderId":7}}');
    expect(table.rows).toHaveLength(2);
  });

  const circular: any = {};
  circular.self = circular;
  it.each<[string, any, any, any]>([
    [
      'The payload of "mail" is 1048578 bytes; the limit is 1048576',
      'mail',
      'é'.repeat(MIB / 2),
      {},
    ],
    ['The payload of "mail" can\'t be kept as JSON: "n" is a bigint', 'mail', { n: 1n }, {}],
    ['"to" is of the class Set', 'mail', { to: new Set([1]) }, {}],
    ['circular', 'mail', circular, {}],
    ["topic must be text of 1 to 255 characters, with no NUL or lone surrogate, not ''", '', 1, {}],
    ['topic must be text', 'x'.repeat(256), 1, {}],
    ['group must be text', 'mail', 1, { group: 'a\0' }],
    ['group must be text', 'mail', 1, { group: '\ud800' }],
    ['not 7', 'mail', 1, { group: 7 }],
    ['at must be a valid Date', 'mail', 1, { at: new Date(NaN) }],
    ["not '2030-01-01'", 'mail', 1, { at: '2030-01-01' }],
    ['Outbox.add has no option "delay". It has: at, group', 'mail', 1, { delay: 5 }],
  ])('refuses before it writes: %s', async (message, topic, payload, options) => {
    await expect((await start()).add(topic, payload, options)).rejects.toThrow(message);
    expect(table.rows).toEqual([]);
  });

  it('names what is missing where the ledger has no outbox', async () => {
    await expect((await start([], false)).add('mail')).rejects.toThrow('a ledger with an outbox');
  });
});

describe('dead messages', () => {
  it('are counted, listed, retried and discarded', async () => {
    const handle = jest.fn<any>(() => throwError(() => new Error('from an observable')));
    const outbox = await start([handlerOf('mail', handle, { attempts: 1 })]);
    const ids = [await outbox.add('mail', 'kept'), await outbox.add('mail', 'dropped')];
    await eventually(async () => expect(await outbox.count('mail')).toMatchObject({ dead: 2 }));
    expect(await outbox.listDead({ offset: 1 })).toEqual([
      {
        id: ids[0],
        topic: 'mail',
        tenantId: 'default',
        payload: 'kept',
        attempts: 1,
        error: 'from an observable',
        diedAt: expect.any(Date),
      },
    ]);

    handle.mockReset();
    expect([await outbox.retry(ids[0]!), await outbox.discard(ids[1]!)]).toEqual([true, true]);
    await eventually(async () =>
      expect(await outbox.count()).toMatchObject({ pending: 0, dead: 0 }),
    );
    expect(handle.mock.calls).toMatchObject([[{ id: ids[0], attempt: 1 }]]);
  });

  it('are listed even if their format is unknown', async () => {
    await table.add({ id: randomUUID(), topic: 'mail', body: '{"v":9,"payload":1}' });
    const outbox = await start([handlerOf('mail', jest.fn(), { attempts: 1 })]);
    await eventually(async () =>
      expect(await outbox.listDead()).toMatchObject([
        { payload: undefined, error: expect.stringContaining('format 9') },
      ]),
    );
  });

  it.each([{ limit: 0 }, { limit: 201 }, { offset: -1 }, { topic: '' }, { page: 2 }])(
    'are not listed for %j',
    async (query) => {
      await expect((await start()).listDead(query)).rejects.toThrow(Object.keys(query)[0]);
    },
  );
});

describe('@OutboxHandler', () => {
  it('serves several topics, on an inherited method, under an alias too', async () => {
    const topics: string[] = [];
    class Base {
      @OutboxHandler('a')
      @OutboxHandler('b')
      note({ topic }: any) {
        topics.push(topic);
      }
    }
    class Derived extends Base {}
    const outbox = await start([Derived, { provide: 'alias', useExisting: Derived }]);
    await Promise.all([outbox.add('a'), outbox.add('b')]);
    await eventually(() => expect(topics.sort()).toEqual(['a', 'b']));
  });

  const handler = (topic: any, options?: any) => handlerOf(topic, jest.fn(), options);
  const scoped = (scope: Scope) => {
    const type = handler('a');
    Injectable({ scope })(type);
    return type;
  };
  it.each<[string, () => Provider[], boolean?]>([
    ['"a" has a handler in Mailer.send', () => [handler('a'), handler('a')], true],
    ['its class is request-scoped or transient', () => [scoped(Scope.REQUEST)], true],
    ['its class is request-scoped or transient', () => [scoped(Scope.TRANSIENT)], true],
    ['topic must be text', () => [handler(undefined)], true],
    ['concurrency must be a whole number', () => [handler('a', { concurrency: 0 })], true],
    ['attempts must be a whole number', () => [handler('a', { attempts: '3' })], true],
    ['retryDelayMs must be a function', () => [handler('a', { retryDelayMs: 5 })], true],
    ['has no option "retries"', () => [handler('a', { retries: 3 })], true],
    ['it needs a ledger with an outbox', () => [handler('a')], false],
  ])('stops the boot: %s', async (problem, providers, hasTable) => {
    await expect(start(providers(), hasTable)).rejects.toThrow(
      new RegExp(`@OutboxHandler on Mailer.send:? ${problem}`),
    );
  });
});

describe('with OpenTelemetry', () => {
  const exporter = new InMemorySpanExporter();
  beforeAll(() =>
    new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register(),
  );

  it("each attempt is a span in its message's trace, which tells nothing of the payload", async () => {
    const active = new Set();
    const handle = ({ payload, attempt }) => {
      active.add(trace.getActiveSpan());
      if (payload && attempt === 1) throw new Error(payload);
    };
    const outbox = await start([handlerOf('mail', handle, { retryDelayMs: () => 0 })]);
    const request = await trace.getTracer('test').startActiveSpan('request', async (span) => {
      await outbox.add('mail', 'private');
      return span.spanContext();
    });
    await outbox.add('mail');
    await eventually(() => expect(exporter.getFinishedSpans()).toHaveLength(3));

    const spans = exporter.getFinishedSpans();
    const traced = spans.filter((span) => span.spanContext().traceId === request.traceId);
    expect(spans.every((span) => active.has(span))).toBe(true);
    expect(traced.map((s) => [s.name, s.kind, s.parentSpanContext?.spanId, s.status.code])).toEqual(
      [SpanStatusCode.ERROR, SpanStatusCode.UNSET].map((code) => [
        'process mail',
        SpanKind.CONSUMER,
        request.spanId,
        code,
      ]),
    );
    expect(JSON.stringify(spans.map((s) => [s.attributes, s.events, s.status]))).not.toContain(
      'private',
    );
  });
});
