import type { IncomingMessage } from 'node:http';
import { parse, type ParsedUrlQuery } from 'node:querystring';
import { BadRequestException } from '@nestjs/common';

const MAX_QUERY_NAMES = 1000;

export function isRead({ method }: Pick<IncomingMessage, 'method'>): boolean {
  return method === 'GET' || method === 'HEAD' || method === 'OPTIONS';
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

/**
 * Express's own parser, except that it drops nothing: by itself it stops at the 1,000th pair, in
 * silence. The limit on a request's headers bounds the text.
 */
export function parseQueryString(text: string | null): ParsedUrlQuery {
  const query = parse(text ?? '', '&', '=', { maxKeys: 0 });
  if (Object.keys(query).length > MAX_QUERY_NAMES) {
    const reason = `the query has more than ${MAX_QUERY_NAMES} different parameters`;
    throw new BadRequestException(reason);
  }
  return query;
}
