import type { KeyUse } from '../../core/attempt.js';

/** Where `@nestjs/microservices` keeps them, named here so that it need not be installed. */
const PATTERNS = 'microservices:pattern';
const HANDLER_TYPE = 'microservices:handler_type';
const EVENT_HANDLER = 2;

/** What each transporter's context calls the pattern that a message came under. */
const PATTERN_GETTERS = ['getPattern', 'getChannel', 'getSubject', 'getTopic'];

export function isMessageHandler(handler: object): boolean {
  return Reflect.hasMetadata(PATTERNS, handler);
}

/** `MESSAGE` or `EVENT`, and the pattern. */
export function endpointOf(handler: object, context: unknown): KeyUse['request'] {
  const patterns = Reflect.getMetadata(PATTERNS, handler) as unknown[];
  const isEvent = Reflect.getMetadata(HANDLER_TYPE, handler) === EVENT_HANDLER;
  const pattern = patterns.length === 1 ? patterns[0] : (patternIn(context) ?? patterns);
  const path = typeof pattern === 'string' ? pattern : JSON.stringify(pattern);
  return { method: isEvent ? 'EVENT' : 'MESSAGE', path };
}

function patternIn(context: unknown): unknown {
  const getters = Object(context) as Partial<Record<string, () => unknown>>;
  const name = PATTERN_GETTERS.find((each) => each in getters);
  return name && getters[name]?.();
}
