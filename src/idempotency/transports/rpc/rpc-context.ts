import { types } from 'node:util';
import type { KeyUse } from '../../core/attempt.js';

/** Where `@nestjs/microservices` keeps them, named here so that it need not be installed. */
const PATTERNS = 'microservices:pattern';
const HANDLER_TYPE = 'microservices:handler_type';
const EVENT_HANDLER = 2;

/** What each transporter's context calls the pattern that a message came under. */
const PATTERN_GETTERS = ['getPattern', 'getChannel', 'getSubject', 'getTopic'];

/** The wildcards of NATS, MQTT, RabbitMQ and Redis. */
const WILDCARD = /[*>+#?[]/;

export function isMessageHandler(handler: object): boolean {
  return Reflect.hasMetadata(PATTERNS, handler);
}

/** `MESSAGE` or `EVENT`, and the pattern; for one that matches many topics, the actual topic. */
export function endpointOf(handler: object, context: unknown): KeyUse['request'] {
  const patterns = Reflect.getMetadata(PATTERNS, handler) as unknown[];
  const isEvent = Reflect.getMetadata(HANDLER_TYPE, handler) === EVENT_HANDLER;
  const [first] = patterns;
  const declared = patterns.length === 1 ? first : patterns;
  const matchesMany =
    patterns.length > 1 ||
    types.isRegExp(first) ||
    (typeof first === 'string' && WILDCARD.test(first));
  const pattern = matchesMany ? (patternIn(context) ?? declared) : declared;
  const isText = typeof pattern === 'string' || types.isRegExp(pattern);
  const path = isText ? String(pattern) : JSON.stringify(pattern);
  return { method: isEvent ? 'EVENT' : 'MESSAGE', path };
}

function patternIn(context: unknown): unknown {
  const getters = Object(context) as Partial<Record<string, () => unknown>>;
  const name = PATTERN_GETTERS.find((each) => each in getters);
  return name && getters[name]?.();
}

interface KafkaContext {
  getHeartbeat?(): () => Promise<void>;
  getMessage(): { headers?: Record<string, unknown> };
}

/** Kafka gives a message handler records that name no topic for a reply, too. */
export function expectsReply(handler: object, context: unknown): boolean {
  if (Reflect.getMetadata(HANDLER_TYPE, handler) === EVENT_HANDLER) return false;
  const kafka = Object(context) as KafkaContext;
  if (!kafka.getHeartbeat) return true;
  const { headers } = kafka.getMessage();
  return Boolean(headers?.kafka_correlationId && headers.kafka_replyTopic);
}

/** Kafka drops a consumer that is silent for its session's timeout. Undefined on other transports. */
export function heartbeatOf(context: unknown): (() => Promise<void>) | undefined {
  return (Object(context) as KafkaContext).getHeartbeat?.();
}

interface GrpcMetadata {
  readonly constructor: new () => GrpcMetadata;
  set(name: string, value: string): void;
}

/** A gRPC handler's context is its call's `Metadata`. */
export function isGrpcMetadata(context: unknown): context is GrpcMetadata {
  return 'toHttp2Headers' in Object(context);
}
