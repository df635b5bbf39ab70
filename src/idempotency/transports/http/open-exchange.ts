import type { ServerResponse } from 'node:http';
import { Stream } from 'node:stream';
import type { ExecutionContext } from '@nestjs/common';
import type { HostRequest } from '../callers.js';
import type { Exchange } from './exchange.js';
import { ExpressExchange } from './express/express-exchange.js';
import { FastifyExchange, type Reply } from './fastify/fastify-exchange.js';

export const HTTP_ADAPTERS = ['express', 'fastify'];

export function exchangeOf(context: ExecutionContext): Exchange {
  const [request, response] = context.getArgs<[HostRequest, ServerResponse | Reply]>();
  return response instanceof Stream
    ? new ExpressExchange(request, response)
    : new FastifyExchange(request, response);
}
