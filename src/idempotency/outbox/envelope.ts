import { toJson } from '../core/json-value.js';

export const MAX_PAYLOAD_BYTES = 1024 * 1024;
const VERSION = 1;

/** The headers of a trace's propagator, such as `traceparent`. */
export type TraceHeaders = Record<string, string>;

/** What a message's body holds. Stored, it is JSON with its version in `v`. */
export interface Envelope {
  readonly payload?: unknown;
  readonly trace?: TraceHeaders;
}

export function writeEnvelope(topic: string, { payload, trace }: Envelope): string {
  const json = toJson(payload, `The payload of ${JSON.stringify(topic)}`, MAX_PAYLOAD_BYTES);
  const head = JSON.stringify({ v: VERSION, trace });
  return json === undefined ? head : `${head.slice(0, -1)},"payload":${json}}`;
}

export function readEnvelope(body: string): Envelope {
  const envelope = JSON.parse(body) as Envelope & { v: unknown };
  if (envelope.v === VERSION) return envelope;
  throw new Error(
    `The message has format ${String(envelope.v)}, and this release reads format ${VERSION}`,
  );
}
