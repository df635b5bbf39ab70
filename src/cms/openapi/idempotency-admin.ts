import { ApiProperty, type OpenAPIObject } from '@nestjs/swagger';
import {
  IdempotencyKeyPageDto,
  IdempotencyStatsDto,
  StoredAnswerDto,
} from '../../idempotency/index.js';
import { jsonAnswer, routesOf, type Operation, type Parameter } from './operations.js';

const BASE = '/api/admin/idempotency';

export const IDEMPOTENCY_ADMIN_MODELS = [
  IdempotencyKeyPageDto,
  IdempotencyStatsDto,
  StoredAnswerDto,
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
const CLEARED = { 204: { description: 'The next request with the key runs.' } };

const OPERATIONS: Partial<Record<string, Operation>> = {
  [`get ${BASE}`]: {
    summary: "The tenant's idempotency keys, newest first.",
    parameters: [
      query('limit', 'More than 500 is lowered to it.', {
        type: 'integer',
        minimum: 1,
        default: 50,
      }),
      query('offset', 'How many rows to skip.', { type: 'integer', minimum: 0 }),
      query('key', 'Only this key, with its answers.'),
      USER,
    ],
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
};

/** The module can't depend on Swagger, so its routes are found bare, and described here. */
export function describeIdempotencyAdmin(document: OpenAPIObject): void {
  for (const { method, path, operation } of routesOf(document)) {
    const description = OPERATIONS[`${method} ${path}`];
    if (description)
      Object.assign(operation, structuredClone(description), { 'x-access': 'admin' });
  }
}
