import { randomUUID } from 'node:crypto';
import type { RequestHandler } from 'express';
import type { Logger } from 'pino';
import { isProbe } from '../health/probe-paths.js';

const SAFE_REQUEST_ID = /^[\w.-]{1,100}$/;

/** Names each request in `X-Request-Id`, and logs it in one line: never its query, headers or body. */
export function requestLog(logger: Logger): RequestHandler {
  return (request, response, next) => {
    const { method, path, ip: address } = request;
    const given = request.header('x-request-id');
    const id = given && SAFE_REQUEST_ID.test(given) ? given : randomUUID();
    const started = performance.now();

    response.setHeader('X-Request-Id', id);
    response.once('close', () => {
      const status = response.writableEnded ? response.statusCode : undefined;
      const ms = Math.round(performance.now() - started);
      logger[isProbe(path) ? 'debug' : 'info'](
        { request_id: id, method, path, status, ms, address },
        status === undefined ? 'client hung up' : 'request',
      );
    });
    next();
  };
}
