import { ApiProperty, type OpenAPIObject } from '@nestjs/swagger';
import {
  DeadMessagePageDto,
  IdempotencyKeyPageDto,
  IdempotencyStatsDto,
  MessageCountDto,
  StoredAnswerDto,
  WorkActionDto,
  WorkPageDto,
} from '../../idempotency/index.js';
import { ErrorDto } from './openapi.dto.js';
import { jsonAnswer, routesOf, type Operation, type Parameter } from './operations.js';

const BASE = '/api/admin/idempotency';

export const IDEMPOTENCY_ADMIN_MODELS = [
  IdempotencyKeyPageDto,
  IdempotencyStatsDto,
  StoredAnswerDto,
  WorkPageDto,
  WorkActionDto,
  DeadMessagePageDto,
  MessageCountDto,
];

const text = { type: 'string' } as const;

// The plugin can't describe a record, and the module can't import the decorator.
ApiProperty({
  type: 'object',
  additionalProperties: { oneOf: [text, { type: 'array', items: text }] },
})(StoredAnswerDto.prototype, 'headers');

const query = (name: string, description: string, schema: object = text): Parameter => ({
  in: 'query',
  name,
  description,
  schema,
});

const KEY: Parameter = { in: 'path', name: 'key', required: true, schema: text };
const USER = query('user_id', "Only this user's key.");
const ID: Parameter = { ...KEY, name: 'id' };
const DEAD = query('state', 'Only dead messages can be named.', { ...text, enum: ['dead'] });
const TOPIC = { ...query('topic', 'The topic.'), required: true };
const CLEARED = {
  204: { description: 'The next request with the key runs.' },
  409: jsonAnswer('The key has unfinished work. Resume or cancel that first.', ErrorDto),
};
const WORK_ACTION = jsonAnswer('`detail` says what happens next.', WorkActionDto);

const paging = (most: number): Parameter[] => [
  query('limit', `More than ${most} is lowered to it.`, {
    type: 'integer',
    minimum: 1,
    default: 50,
  }),
  query('offset', 'How many rows to skip.', { type: 'integer', minimum: 0 }),
];

const OPERATIONS: Partial<Record<string, Operation>> = {
  [`get ${BASE}`]: {
    summary: "The tenant's idempotency keys, newest first.",
    parameters: [...paging(500), query('key', 'Only this key, with its answers.'), USER],
    responses: { 200: jsonAnswer('A page of keys.', IdempotencyKeyPageDto) },
  },
  [`delete ${BASE}`]: {
    summary: "Clears a key that a path can't carry, such as `stats` or `..`.",
    parameters: [{ ...query('key', 'The key.'), required: true }, USER],
    responses: CLEARED,
  },
  [`get ${BASE}/stats`]: {
    summary: "Counts the tenant's keys, and says which store holds them.",
    responses: { 200: jsonAnswer('The counts.', IdempotencyStatsDto) },
  },
  [`get ${BASE}/{key}`]: {
    summary: "A key with its stored answer: the caller's own, else the newest.",
    parameters: [KEY, USER],
    responses: { 200: jsonAnswer('Reading it does not count as a replay.', StoredAnswerDto) },
  },
  [`delete ${BASE}/{key}`]: {
    summary: 'Clears a key and its receipt, for every user who holds it.',
    parameters: [KEY, USER],
    responses: CLEARED,
  },
  [`get ${BASE}/ops/workflows`]: {
    summary: "The tenant's unfinished work, oldest first.",
    parameters: [
      ...paging(200),
      query('state', 'Only work in this state.', {
        ...text,
        enum: ['running', 'waiting', 'failed'],
      }),
      query('user_id', "Only this user's work."),
    ],
    responses: { 200: jsonAnswer('A page of work, each with its steps.', WorkPageDto) },
  },
  [`post ${BASE}/ops/workflows/{id}/resume`]: {
    summary: 'Has waiting or failed work tried now, with its attempts anew.',
    parameters: [ID],
    responses: {
      202: WORK_ACTION,
      409: jsonAnswer("It is running, or only its client's retry can run it.", ErrorDto),
    },
  },
  [`post ${BASE}/ops/workflows/{id}/cancel`]: {
    summary: 'Has unfinished work undone.',
    parameters: [ID],
    responses: { 202: WORK_ACTION },
  },
  [`get ${BASE}/ops/messages`]: {
    summary: "The tenant's dead messages, the latest to die first.",
    parameters: [...paging(200), DEAD, query('topic', "Only this topic's messages.")],
    responses: { 200: jsonAnswer('A page of messages, without payloads.', DeadMessagePageDto) },
  },
  [`post ${BASE}/ops/messages/retry`]: {
    summary: "Retries all of a topic's dead messages, the oldest first.",
    parameters: [TOPIC, DEAD],
    responses: { 202: jsonAnswer('How many there were.', MessageCountDto) },
  },
  [`delete ${BASE}/ops/messages`]: {
    summary: "Deletes all of a topic's dead messages.",
    parameters: [TOPIC, DEAD],
    responses: { 200: jsonAnswer('How many there were.', MessageCountDto) },
  },
  [`post ${BASE}/ops/messages/{id}/retry`]: {
    summary: 'Gives a dead message its attempts anew.',
    parameters: [ID],
    responses: { 202: { description: 'It is back in the outbox.' } },
  },
  [`delete ${BASE}/ops/messages/{id}`]: {
    summary: "Deletes a dead message. A webhook's delivery is then dead too.",
    parameters: [ID],
    responses: { 204: { description: 'It is never handled.' } },
  },
  [`get ${BASE}/ops/metrics`]: {
    summary: "The tenant's outcomes, unfinished work and messages.",
    responses: {
      200: {
        description: "Prometheus's text format.",
        content: { 'text/plain': { schema: text } },
      },
    },
  },
};

/** The module can't depend on Swagger, so its routes are found bare, and described here. */
export function describeIdempotencyAdmin(document: OpenAPIObject): void {
  for (const { method, path, operation } of routesOf(document)) {
    const description = OPERATIONS[`${method} ${path}`];
    if (description)
      Object.assign(operation, structuredClone(description), { 'x-access': 'admin' });
  }
}
