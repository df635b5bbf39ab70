import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { Request, Response } from 'express';
import type { AnswerContent } from '../../core/answer-codec.js';
import { applyStoredHeaders } from './response-headers.js';

export const REPLAYED_HEADER = 'Idempotency-Replayed';

const DECODERS: Partial<Record<string, (body: Buffer) => Promise<Buffer>>> = {
  gzip: promisify(unzip),
  deflate: promisify(unzip),
  br: promisify(brotliDecompress),
};

export function sendReplay(response: Response, status: number, content: AnswerContent): void {
  response.statusCode = status;
  applyStoredHeaders(response, content.headers);
  response.setHeader(REPLAYED_HEADER, 'true');
  response.end(content.body);
  mute(response);
}

/**
 * Undoes a route's own compression for a client that doesn't accept it.
 * Undefined, as nearly always, if the answer can be sent as it is.
 */
export function decodeFor(
  request: Request,
  content: AnswerContent,
): Promise<AnswerContent> | undefined {
  const header = (wanted: string): string | undefined =>
    content.headers.find(([name]) => name === wanted)?.[1].toLowerCase();
  const encoding = header('content-encoding');
  if (encoding === undefined || request.acceptsEncodings(encoding)) return undefined;
  // A client that says nothing takes any encoding, unless the route chose by what clients say.
  const negotiated = header('vary')?.includes('accept-encoding');
  if (request.headers['accept-encoding'] === undefined && !negotiated) return undefined;
  const headers = content.headers.filter(([name]) => name !== 'content-encoding');
  return DECODERS[encoding]?.(content.body).then(
    (body) => ({ headers, body }),
    () => content,
  );
}

/** Nest goes on to answer for the route, and must find a response that takes it quietly. */
export function mute(response: Response): void {
  Object.assign(response, MUTED);
}

function ignore(this: Response): Response {
  return this;
}

const MUTED = {
  status: ignore,
  setHeader: ignore,
  appendHeader: ignore,
  removeHeader: ignore,
  send: ignore,
  json: ignore,
  redirect: ignore,
  render: ignore,
  write: ignore,
  end: ignore,
};
