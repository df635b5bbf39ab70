import { Injectable } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import type { Observable } from 'rxjs';
import { trackSources } from '../entries/reading/reading.js';
import { anonymousOf, signInNeeded } from '../platform/context/caller-context.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { hasBody, isRead } from '../platform/http/request.js';
import { TOTAL_COUNT, tagRead, watchRead } from '../platform/http/conditional-read.js';
import { onSend } from '../platform/http/response-hook.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { CacheCounts } from './cache-counts.js';
import {
  Generations,
  MEDIA_SOURCE,
  TENANT_SOURCE,
  generationsOf,
  typeSource,
} from './generations.js';
import { PendingMiss, ResponseCache, type CachedResponse } from './response-cache.js';

/** Serves hits as middleware, before any route is sought, and stores misses as an interceptor. */
@Injectable()
export class CachedReads implements NestInterceptor {
  private readonly misses = new WeakMap<Request, PendingMiss>();

  constructor(
    private readonly cache: ResponseCache,
    private readonly generations: Generations,
    private readonly counts: CacheCounts,
    private readonly tenants: TenantsRepository,
  ) {}

  middleware(): RequestHandler {
    return (request, response, next) => {
      if (isCacheable(request)) this.serve(request, response, next).catch(next);
      else next();
    };
  }

  intercept(
    host: ExecutionContext,
    next: CallHandler,
  ): Observable<unknown> | Promise<Observable<unknown>> {
    const http = host.switchToHttp();
    const request = http.getRequest<Request>();
    const reader = anonymousOf(request);
    if (!reader || reader.preview || !isRead(request)) return next.handle();
    return this.prepareMiss(reader, request, http.getResponse()).then(() => next.handle());
  }

  private async serve(request: Request, response: Response, next: () => void): Promise<void> {
    const found = await this.cache.lookUp(keyOf(request));
    if (found instanceof PendingMiss) {
      // If the miss ends with nothing to keep, those who wait for it read for themselves.
      const giveUp = (): void => this.cache.resolve(found);
      if (request.socket.destroyed) {
        giveUp();
        return;
      }
      this.misses.set(request, found);
      // `close` alone would wait until the client has taken this response, and those before it.
      onSend(response.once('close', giveUp), giveUp);
    } else if (found) {
      this.counts.add(found.basis.tenantId, 'hits');
      send(found, response);
      return;
    }
    next();
  }

  /** A response depends on the sources that its read used, as they stood before the read began. */
  private async prepareMiss(
    reader: CallerContext,
    request: Request,
    response: Response,
  ): Promise<void> {
    const { tenantId } = reader;
    const miss = this.misses.get(request);
    const tokens = miss && (await this.generations.readAll(tenantId));
    miss?.setBasis(tokens && { tenantId, generations: generationsOf(tokens) });
    const used = trackSources(reader);
    used.types.add(String(request.params.type));

    watchRead(response, async (etag, body) => {
      // The guard's look-up of the tenant may be a moment old.
      if (!(await this.tenants.isEnabled(tenantId))) throw signInNeeded();
      this.counts.add(tenantId, 'misses');
      response.setHeader('X-Cache', 'MISS');
      if (!miss || !tokens) return;
      const sources = [TENANT_SOURCE, ...[...used.types].map(typeSource)];
      if (used.files) sources.push(MEDIA_SOURCE);
      this.cache.resolve(miss, {
        basis: { tenantId, sources, generations: generationsOf(tokens, sources) },
        body: ownBytes(body),
        etag,
        total: response.get(TOTAL_COUNT),
        route: request.route as unknown,
      });
    });
  }
}

function isCacheable(request: Request): boolean {
  const { method, url, headers } = request;
  return (
    (method === 'GET' || method === 'HEAD') &&
    !headers.authorization &&
    !headers['x-api-key'] &&
    url.startsWith('/api/v1/content/') &&
    !hasBody(request)
  );
}

/** Neither part can hold a line break. */
function keyOf({ url, headers }: Request): string {
  return [url, headers['x-tenant-id']].join('\n');
}

/** A small `Buffer.from` is a slice of Node's pool, and would keep all 8 KiB of it. */
function ownBytes(body: string | Buffer): Buffer {
  if (typeof body !== 'string') return body;
  const bytes = Buffer.allocUnsafeSlow(Buffer.byteLength(body));
  bytes.write(body);
  return bytes;
}

function send({ body, etag, total, route }: CachedResponse, response: Response): void {
  response.req.route = route;
  response.setHeader('X-Cache', 'HIT');
  if (total) response.setHeader(TOTAL_COUNT, total);
  if (tagRead(response, etag)) {
    response.end();
    return;
  }
  response.setHeader('Content-Type', 'application/json; charset=utf-8');
  response.setHeader('Content-Length', body.length);
  response.end(body);
}
