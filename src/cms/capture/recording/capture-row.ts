import type { RawBodyRequest } from '@nestjs/common';
import type { Request } from 'express';
import { idempotencyKeyOf } from '../../../idempotency/index.js';
import { newId } from '../../platform/database/tables.js';
import { hasBody } from '../../platform/http/request.js';
import { apiOf } from '../../platform/server/listeners.js';
import type { CaptureRow } from '../captures.repository.js';
import { BodyStart, OMITTED, type KeptBody } from './body-start.js';
import { keptAnswer, secretAnswer, type RawAnswer } from './kept-answer.js';
import { REDACTED, Redactor } from './redactor.js';

/** What is known of a capture before its route runs. */
export interface Recording {
  readonly tenantId: string;
  readonly userId: string | null;
  readonly retentionSeconds: number;
  readonly isSecretRoute: boolean;
  readonly isConfidential: boolean;
  /** By `performance.now()`. */
  readonly startedAt: number;
}

const WITHHELD: KeptBody = { text: REDACTED, state: 'redacted' };

/** An exchange as it is stored: without its secrets, and with its bodies cut to size. */
export function captureRowOf(recording: Recording, request: Request, raw: RawAnswer): CaptureRow {
  const redactor = new Redactor();
  const { originalUrl } = request;
  const queryAt = originalUrl.indexOf('?');
  const query = queryAt < 0 ? '' : redactor.text(originalUrl.slice(queryAt));
  const path = redactor.text(request.path);
  const { isSecretRoute, isConfidential } = recording;
  const body = isConfidential && hasBody(request) ? WITHHELD : requestBodyOf(request, redactor);
  // The refusal of a body that can't be parsed quotes part of it.
  const isSecret = isSecretRoute || isConfidential || body.text === REDACTED;
  const answer = isSecret ? secretAnswer(raw) : keptAnswer(raw, redactor);

  const requestHeaders = JSON.stringify(redactor.headers(request.headers));
  const responseHeaders = JSON.stringify(answer.response_headers);
  const texts = [path, query, requestHeaders, responseHeaders, body.text, answer.response_body];
  const key = keyOf(request, raw);
  const capturedAt = Date.now();
  return {
    id: newId(),
    tenant_id: recording.tenantId,
    captured_at: new Date(capturedAt).toISOString(),
    expires_at: new Date(capturedAt + recording.retentionSeconds * 1000).toISOString(),
    size: texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0),
    user_id: recording.userId,
    idempotency_key: key && redactor.text(key),
    api: apiOf(request),
    method: request.method,
    status_code: answer.status_code,
    duration_ms: Math.round((performance.now() - recording.startedAt) * 10) / 10,
    request_body_state: body.state,
    response_body_state: answer.response_body_state,
    path,
    query,
    request_headers: requestHeaders,
    response_headers: responseHeaders,
    request_body: body.text,
    response_body: answer.response_body,
  };
}

function requestBodyOf(request: RawBodyRequest<Request>, redactor: Redactor): KeptBody {
  if (!request.rawBody) return hasBody(request) ? OMITTED : { text: '', state: 'whole' };
  const isJson = request.body !== undefined;
  return new BodyStart()
    .add(request.rawBody)
    .kept((text) => (isJson ? redactor.json(text) : redactor.unstructured(text)));
}

function keyOf(request: Request, { headers }: RawAnswer): string | null {
  const generated = headers['idempotency-key'];
  return idempotencyKeyOf(request) ?? (typeof generated === 'string' ? generated : null);
}
