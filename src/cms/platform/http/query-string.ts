import { parse, type ParsedUrlQuery } from 'node:querystring';
import { BadRequestException } from '@nestjs/common';

const MAX_NAMES = 1000;

/**
 * Express's own parser, except that it drops nothing: by itself it stops at the 1,000th pair, in
 * silence. The limit on a request's headers bounds the text.
 */
export function parseQueryString(text: string | null): ParsedUrlQuery {
  const query = parse(text ?? '', '&', '=', { maxKeys: 0 });
  if (Object.keys(query).length > MAX_NAMES) {
    throw new BadRequestException(`the query has more than ${MAX_NAMES} different parameters`);
  }
  return query;
}
