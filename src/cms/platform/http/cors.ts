import type {
  CorsOptions,
  CorsOptionsDelegate,
} from '@nestjs/common/interfaces/external/cors-options.interface.js';
import type { Request } from 'express';

const ALLOWED_HEADERS = [
  'Authorization',
  'Content-Type',
  'Idempotency-Key',
  'If-Match',
  'If-None-Match',
  'If-Range',
  'Prefer',
  'Range',
  'X-API-Key',
  'X-Request-Id',
  'X-Setup-Token',
  'X-Tenant-ID',
];

const EXPOSED_HEADERS = [
  'Content-Disposition',
  'Content-Range',
  'ETag',
  'Idempotency-Error',
  'Idempotency-Key',
  'Idempotency-Replayed',
  'Location',
  'Preference-Applied',
  'RateLimit-Limit',
  'RateLimit-Remaining',
  'RateLimit-Reset',
  'Retry-After',
  'X-Cache',
  'X-Private-Files',
  'X-Request-Id',
  'X-Total-Count',
];

export function corsFor(origins: string[]): CorsOptionsDelegate<Request> {
  const preflight: CorsOptions = {
    origin: origins.includes('*') ? '*' : origins,
    allowedHeaders: ALLOWED_HEADERS.join(', '),
    exposedHeaders: origins.length > 0 ? EXPOSED_HEADERS.join(', ') : undefined,
    maxAge: 600,
  };
  // An OPTIONS request that is no preflight goes on, to have its key looked up like any read.
  const ordinary = { ...preflight, preflightContinue: true };
  return (request, callback) =>
    callback(null, request.header('access-control-request-method') ? preflight : ordinary);
}
