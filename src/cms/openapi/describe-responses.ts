import { isProbe } from '../platform/health/probe-paths.js';
import { ErrorDto } from './openapi.dto.js';
import { isDownload, jsonAnswer, type Route } from './operations.js';

const wholeNumber = (description: string): object => ({ description, schema: { type: 'integer' } });

const RETRY = { 'Retry-After': wholeNumber('Seconds to wait before sending the request again.') };
const RATE_LIMIT = {
  ...RETRY,
  'RateLimit-Limit': wholeNumber('How many requests a window allows.'),
  'RateLimit-Remaining': wholeNumber('How many are left in this window.'),
  'RateLimit-Reset': wholeNumber('Seconds until this window ends.'),
};

interface ErrorResponse {
  readonly status: number;
  readonly meaning: string;
  readonly headers?: object;
  /** Absent for a response that any route may give. */
  readonly when?: (route: Route) => boolean;
}

const hasBody = ({ operation }: Route): boolean => operation.requestBody !== undefined;
const hasInput = (route: Route): boolean =>
  hasBody(route) || (route.operation.parameters ?? []).some((p) => 'in' in p && p.in === 'query');
const isUpload = ({ method, path }: Route): boolean => method === 'post' && path.endsWith('/media');
const isImport = ({ path }: Route): boolean => path.endsWith('/import');
const checksCaller = (route: Route): boolean =>
  hasBody(route) || (route.operation.security ?? []).length > 0;
const isBatch = ({ path }: Route): boolean => path.endsWith('/batch');
const isConditional = (route: Route): boolean =>
  isBatch(route) ||
  (route.operation.parameters ?? []).some((p) => 'name' in p && p.name === 'If-Match');

const ERRORS: readonly ErrorResponse[] = [
  { status: 400, meaning: "The request can't be read.", when: hasInput },
  { status: 401, meaning: 'The credentials are missing, wrong or expired.', when: checksCaller },
  { status: 403, meaning: 'The role or the tenant does not allow this.', when: checksCaller },
  { status: 404, meaning: 'The path names nothing.', when: ({ path }) => path.includes('{') },
  { status: 404, meaning: 'An operation names nothing.', when: isBatch },
  {
    status: 409,
    meaning: 'The change conflicts with what is stored.',
    when: ({ method, path }) => method !== 'get' && !path.includes('/auth/'),
  },
  { status: 412, meaning: 'There is a newer version. Nothing has changed.', when: isConditional },
  {
    status: 413,
    meaning: 'The files are larger than `MEDIA_MAX_UPLOAD_BYTES`, or an image than 100 megapixels.',
    when: isUpload,
  },
  { status: 413, meaning: 'The file is larger than 512 MiB.', when: isImport },
  {
    status: 413,
    meaning: 'The body is larger than `MAX_BODY_BYTES`, or than 32 KiB without sign-in.',
    when: hasBody,
  },
  {
    status: 415,
    meaning: 'The body is not `multipart/form-data`.',
    when: (route) => isUpload(route) || isImport(route),
  },
  { status: 416, meaning: '`Range` is outside the file.', when: isDownload },
  { status: 422, meaning: 'Validation failed, and `errors` names the fields.' },
  { status: 429, meaning: 'Too many requests, or failed sign-ins.', headers: RATE_LIMIT },
  { status: 503, meaning: 'The server is overloaded, or its database is away.', headers: RETRY },
  { status: 507, meaning: 'The disk for files is full.', when: isUpload },
];

/** Adds the errors that a route of its kind can give. */
export function describeErrors(route: Route): void {
  if (isProbe(route.path)) return;
  for (const { status, meaning, headers, when } of ERRORS) {
    if (when?.(route) === false) continue;
    route.operation.responses[status] ??= jsonAnswer(meaning, ErrorDto, headers);
  }
}

const ETAG = { description: 'For `If-None-Match`.', schema: { type: 'string' } } as const;

/** A read that can be a 304 says which tag to send for one. */
export function describeEtags({ operation: { responses } }: Route): void {
  const ok = responses[200];
  if (responses[304] && ok && 'description' in ok) {
    ok.headers = { ETag: ETAG, ...ok.headers };
  }
}
