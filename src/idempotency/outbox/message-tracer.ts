import type * as OpenTelemetry from '@opentelemetry/api';
import type { LeasedMessage } from '../ports/outbox-table.js';
import type { TraceHeaders } from './envelope.js';

/** Carries a trace from `add` to the handler, where OpenTelemetry's API is installed. */
export class MessageTracer {
  constructor(private readonly api: typeof OpenTelemetry | undefined) {}

  activeTrace(): TraceHeaders | undefined {
    const headers: TraceHeaders = {};
    this.api?.propagation.inject(this.api.context.active(), headers);
    return Object.keys(headers).length > 0 ? headers : undefined;
  }

  /** Runs an attempt in a span of its own. The error stays out of it: it may quote the payload. */
  async continueTrace(
    headers: TraceHeaders | undefined,
    { id, topic, attempt }: LeasedMessage,
    work: () => Promise<void>,
  ): Promise<void> {
    if (!this.api) return work();
    const { context, propagation, trace, ROOT_CONTEXT, SpanKind, SpanStatusCode } = this.api;
    const parent = propagation.extract(ROOT_CONTEXT, headers ?? {});
    const attributes = {
      'messaging.system': 'onceward',
      'messaging.destination.name': topic,
      'messaging.message.id': id,
      'onceward.outbox.attempt': attempt,
    };
    const span = trace
      .getTracer('@onceward/nestjs')
      .startSpan(`process ${topic}`, { kind: SpanKind.CONSUMER, attributes }, parent);
    try {
      await context.with(trace.setSpan(parent, span), work);
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  }
}
