import { afterEach, beforeEach, jest } from '@jest/globals';
import { writeEnvelope } from '../../src/idempotency/outbox/envelope.js';
import { WorkContexts } from '../../src/idempotency/core/work-context.js';
import { MessageTracer } from '../../src/idempotency/outbox/message-tracer.js';
import { Relay } from '../../src/idempotency/outbox/relay.js';
import { TopicConsumer, type Handler } from '../../src/idempotency/outbox/topic-consumer.js';
import { MemoryOutboxTable } from './memory-outbox-table.js';

export const TTL = 30_000;
export const POLL = 1000;
export const HOUR = 3_600_000;
/** Long enough for the relay's turns, each of which takes a fake millisecond at most. */
export const MOMENT = 20;

export let table: MemoryOutboxTable;
export let warnings: string[];
let added: number;

export const pass = (ms = MOMENT) => jest.advanceTimersByTimeAsync(ms);
export const fail = () => Promise.reject(new Error('no luck'));
export const never = () => new Promise<void>(() => undefined);

export function start(...handlers: (Partial<Handler> & Pick<Handler, 'handle'>)[]) {
  const warn = (text: string) => void warnings.push(text);
  const consumers = handlers.map(
    (handler) =>
      new TopicConsumer(
        { topic: 'a', ...handler },
        new MessageTracer(undefined),
        new WorkContexts(),
        { warn, emit() {} },
      ),
  );
  return Relay.start({ table, consumers, leaseTtlMs: () => TTL, warn });
}

export function add(payload: unknown = 'hello', more = {}) {
  const body = writeEnvelope('a', { payload });
  return table.add({ id: `id${++added}`, topic: 'a', body, ...more });
}

/** A handler that notes its calls. */
export function noting(act: (message: any) => Promise<unknown> | void = () => undefined) {
  const calls: any[] = [];
  const handle = async (message) => {
    calls.push({ ...message, at: Date.now() });
    await act(message);
  };
  return { calls, handle, payloads: () => calls.map(({ payload }) => payload) };
}

/** Gives each test a fake clock, an empty table and an empty log. */
export function useFakeClock() {
  beforeEach(() => {
    jest.useFakeTimers({ now: 0 });
    [table, warnings, added] = [new MemoryOutboxTable(), [], 0];
  });
  afterEach(() => {
    jest.useRealTimers();
    jest.restoreAllMocks();
  });
}
