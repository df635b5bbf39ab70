import type { IncomingMessage, ServerResponse } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { HttpException } from '@nestjs/common';
import Negotiator from 'negotiator';
import type { AnswerContent, HeaderLines } from '../../core/answer-codec.js';
import type { Exchange } from './exchange.js';

export const REPLAYED_HEADER = 'Idempotency-Replayed';

const DECODERS: Partial<Record<string, (body: Buffer) => Promise<Buffer>>> = {
  gzip: promisify(unzip),
  deflate: promisify(unzip),
  br: promisify(brotliDecompress),
};

export function sendReplay(exchange: Exchange, status: number, content: AnswerContent): void {
  exchange.outgoing.setHeader(REPLAYED_HEADER, 'true');
  send(exchange, status, content);
}

/** For when Nest, and with it every exception filter, has no more part in the exchange. */
export function sendException(exchange: Exchange, exception: HttpException): void {
  send(exchange, exception.getStatus(), {
    headers: [['content-type', 'application/json; charset=utf-8']],
    body: Buffer.from(JSON.stringify(exception.getResponse())),
  });
}

/**
 * Undoes the first answer's compression for a client that doesn't accept it.
 * Undefined, as nearly always, if the answer can be sent as it is.
 */
export function decodeFor(
  request: IncomingMessage,
  content: AnswerContent,
): Promise<AnswerContent> | undefined {
  const header = (wanted: string): string | undefined =>
    content.headers.find(([name]) => name === wanted)?.[1].toLowerCase();
  const encoding = header('content-encoding');
  if (encoding === undefined || new Negotiator(request).encoding([encoding])) return undefined;
  // A client that says nothing takes any encoding, unless the route chose by what clients say.
  const negotiated = header('vary')?.includes('accept-encoding');
  if (request.headers['accept-encoding'] === undefined && !negotiated) return undefined;
  const headers = content.headers.filter(([name]) => name !== 'content-encoding');
  return DECODERS[encoding]?.(content.body).then(
    (body) => ({ headers, body }),
    () => content,
  );
}

function send(exchange: Exchange, status: number, { headers, body }: AnswerContent): void {
  const { outgoing } = exchange;
  outgoing.statusCode = status;
  applyStoredHeaders(outgoing, headers);
  outgoing.end(body);
  exchange.mute();
}

function applyStoredHeaders(response: ServerResponse, lines: HeaderLines): void {
  let previous: string | undefined;
  for (const [name, value] of lines) {
    if (name === previous) response.appendHeader(name, value);
    else response.setHeader(name, value);
    previous = name;
  }
}
