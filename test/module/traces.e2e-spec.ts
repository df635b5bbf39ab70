import { afterAll, expect, it } from '@jest/globals';
import { ModulesContainer } from '@nestjs/core';
import { context, trace } from '@opentelemetry/api';
import { NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { hostsOn } from './host.js';

const hosts = hostsOn('memory');
new NodeTracerProvider().register();
afterAll(() => (trace.disable(), context.disable()));

it('puts the outcome of keyed work on the active span, and nothing of the request', async () => {
  const spans: any[] = [];
  const traced = (_: unknown, __: unknown, next: () => void) =>
    trace.getTracer('test').startActiveSpan('request', (span) => (spans.push(span), next()));
  const host = await hosts.start({ configure: (app) => app.use(traced) });
  for (const call of [{}, {}, { body: { other: 1 } }, { key: undefined }]) await host.send(call);
  expect(spans.map(({ attributes }) => attributes)).toEqual([
    { 'idempotency.outcome': 'ran' },
    { 'idempotency.outcome': 'replayed' },
    { 'idempotency.outcome': 'refused', 'idempotency.refusal': 'parameters_mismatch' },
    {},
  ]);
});

it("has no provider without a constructor, which other modules' explorers read", async () => {
  const { app } = await hosts.start();
  const providers = [...app.get(ModulesContainer).values()].flatMap((one) => [
    ...one.providers.values(),
  ]);
  const odd = providers.filter(({ instance }) => instance && !(instance as object).constructor);
  expect(odd.map(({ name }) => name)).toEqual([]);
});
