import type * as OpenTelemetry from '@opentelemetry/api';

/** The token of OpenTelemetry's API. What it gives is undefined where that is not installed. */
export const TRACING = Symbol('IdempotencyTracing');

export type Tracing = typeof OpenTelemetry | undefined;

export function loadTracing(): Promise<Tracing> {
  return import('@opentelemetry/api').catch(() => undefined);
}
