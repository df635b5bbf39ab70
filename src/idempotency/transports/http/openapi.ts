import { MAX_KEY_LENGTH } from '../../core/key.js';
import type { Policy } from '../../core/policy.js';
import { isTemporary, type RefusalCode } from '../../core/refusal.js';
import { REFUSALS } from '../idempotency.exception.js';

/** Where `@nestjs/swagger` looks for `x-` members, named here so that it need not be installed. */
const SWAGGER_EXTENSIONS = 'swagger/apiExtension';
const EXTENSION = 'x-idempotency';

interface OpenApiResponse {
  $ref?: string;
  description?: string;
  headers?: Record<string, unknown>;
  content?: unknown;
}

interface Operation {
  /** `custom` is a key that is not in the header. */
  [EXTENSION]?: Policy['keys'] | 'custom';
  parameters?: { in?: string; name?: string }[];
  responses?: Partial<Record<string, OpenApiResponse>>;
}

const WRITE_METHODS = ['post', 'put', 'patch', 'delete'];

export function markForOpenApi(holder: object, keys: Policy['keys'], hasOwnKey: boolean): void {
  const mark = { [EXTENSION]: hasOwnKey ? 'custom' : keys };
  Reflect.defineMetadata(SWAGGER_EXTENSIONS, { ...extensionsOf(holder), ...mark }, holder);
  // Swagger 11 doesn't look at a controller, so its routes are marked too, unless they already are.
  for (const method of methodsOf(holder)) {
    Reflect.defineMetadata(SWAGGER_EXTENSIONS, { ...mark, ...extensionsOf(method) }, method);
  }
}

function extensionsOf(holder: object): object | undefined {
  return Reflect.getOwnMetadata(SWAGGER_EXTENSIONS, holder) as object | undefined;
}

function methodsOf({ prototype = {} }: { prototype?: object }): object[] {
  return Object.values(Object.getOwnPropertyDescriptors(prototype))
    .map(({ value }): unknown => value)
    .filter((value) => typeof value === 'function');
}

/**
 * Adds the `Idempotency-Key` header and its refusals to each operation of an OpenAPI 3 document
 * that honours keys, and returns the document. `methods` is `IDEMPOTENCY_AUTO_METHODS`.
 *
 * @example
 * SwaggerModule.setup('docs', app, describeIdempotency(SwaggerModule.createDocument(app, config)));
 */
export function describeIdempotency<Document extends { paths: object }>(
  document: Document,
  { methods = ['POST'] }: { methods?: readonly string[] } = {},
): Document {
  const listed = methods.map((method) => method.trim().toLowerCase());
  for (const path of Object.values(document.paths) as Record<string, Operation | undefined>[]) {
    for (const method of WRITE_METHODS) {
      const operation = path[method];
      const keys = operation?.[EXTENSION] ?? (listed.includes(method) ? 'optional' : 'ignored');
      if (operation && keys !== 'ignored') describeOperation(operation, keys);
    }
  }
  return document;
}

function describeOperation(operation: Operation, keys: string): void {
  const required = keys === 'required';
  const parameters = (operation.parameters ??= []);
  for (const header of requestHeaders(required)) {
    const name = header.name.toLowerCase();
    const known = parameters.some((p) => p.in === 'header' && p.name?.toLowerCase() === name);
    const isUnused = keys === 'custom' && name === 'idempotency-key';
    if (!known && !isUnused) parameters.push(header);
  }

  const responses = (operation.responses ??= {});
  for (const [status, response] of Object.entries(responses)) {
    if (response && /^[23]/.test(status)) addHeader(response, 'Idempotency-Replayed', REPLAYED);
  }
  const codes = (Object.keys(REFUSALS) as RefusalCode[]).filter(
    (code) => keys !== 'optional' || code !== 'key_required',
  );
  for (const status of new Set(codes.map((code) => REFUSALS[code].status))) {
    const ofStatus = codes.filter((code) => REFUSALS[code].status === status);
    describeRefusals((responses[status] ??= { content: REFUSAL_CONTENT }), ofStatus);
  }
}

function describeRefusals(response: OpenApiResponse, codes: RefusalCode[]): void {
  if (response.$ref !== undefined || response.headers?.['Idempotency-Error']) return;
  const lines = codes.map(
    (code) => `\`${code}\`: ${REFUSALS[code].message ?? REFUSALS[code].error}`,
  );
  response.description = [response.description, ...lines].filter(Boolean).join('\n\n');
  addHeader(response, 'Idempotency-Error', {
    description: 'Why the key was refused; absent when the answer is that of the route.',
    schema: { type: 'string', enum: codes },
  });
  if (codes.some(isTemporary)) addHeader(response, 'Retry-After', RETRY_AFTER);
}

function addHeader(response: OpenApiResponse, name: string, header: object): void {
  if (response.$ref === undefined) response.headers = { [name]: header, ...response.headers };
}

function requestHeaders(
  required: boolean,
): { in: string; name: string; [more: string]: unknown }[] {
  return [
    {
      in: 'header',
      name: 'Idempotency-Key',
      required,
      description: 'A repeat with the same key runs nothing, and gets the first answer.',
      schema: { type: 'string', maxLength: MAX_KEY_LENGTH },
    },
    {
      in: 'header',
      name: 'Prefer',
      required: false,
      description:
        '`wait=N` lets a repeat wait up to N seconds (30 at most) for the first request.',
      schema: { type: 'string' },
    },
  ];
}

const REPLAYED = {
  description: 'Whether this is the stored answer of an earlier request with the key.',
  schema: { type: 'string', enum: ['true', 'false'] },
};
const RETRY_AFTER = {
  description: 'Seconds to wait before sending the same request again.',
  schema: { type: 'integer' },
};
const REFUSAL_CONTENT = {
  'application/json': {
    schema: { type: 'object', required: ['error'], properties: { error: { type: 'string' } } },
  },
};
