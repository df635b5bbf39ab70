import { Injectable } from '@nestjs/common';
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import type { Observable } from 'rxjs';
import { Catalog } from '../content-types/catalog/catalog.js';
import { findField, isMedia, type ContentType } from '../content-types/content-type.model.js';
import { listIn, type QueryParameters } from '../entries/input/parameters.js';
import { typesReadBy } from '../entries/input/query.js';
import { anonymousOf, signInNeeded } from '../platform/context/caller-context.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { hasBody } from '../platform/http/request.js';
import { tagRead, watchRead } from '../platform/http/conditional-read.js';
import { onSend } from '../platform/http/response-hook.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { CacheCounts } from './cache-counts.js';
import { Generations, MEDIA_SOURCE, TENANT_SOURCE, typeSource } from './generations.js';
import { PendingMiss, ResponseCache, type Basis, type CachedResponse } from './response-cache.js';

/** Serves hits as middleware, before any route is sought, and stores misses as an interceptor. */
@Injectable()
export class CachedReads implements NestInterceptor {
  private readonly misses = new WeakMap<Request, PendingMiss>();

  constructor(
    private readonly cache: ResponseCache,
    private readonly generations: Generations,
    private readonly counts: CacheCounts,
    private readonly catalog: Catalog,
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
    if (!reader) return next.handle();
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

  private async prepareMiss(
    reader: CallerContext,
    request: Request,
    response: Response,
  ): Promise<void> {
    const miss = this.misses.get(request);
    const type = await this.catalog.getPublic(reader, String(request.params.type));
    const basis = miss && (await this.basisOf(type, request));
    miss?.setBasis(basis);

    watchRead(response, async (etag, body) => {
      const isUnchanged = await this.confirm(reader, type);
      this.counts.add(reader.tenantId, 'misses');
      response.setHeader('X-Cache', 'MISS');
      if (!miss || !basis || !isUnchanged) return;
      const route: unknown = request.route;
      this.cache.resolve(miss, { basis, body: ownBytes(body), etag, route });
    });
  }

  private async basisOf(type: ContentType, request: Request): Promise<Basis | undefined> {
    const { tenantId } = type;
    const query = request.query as QueryParameters;
    const names = typesReadBy(type, query, request.params.field as string | undefined);
    const sources = [TENANT_SOURCE, ...names.map(typeSource)];
    const populated = listIn(query, 'populate').flatMap((name) => findField(type, name) ?? []);
    if (populated.some(isMedia)) sources.push(MEDIA_SOURCE);
    const generations = await this.generations.read({ tenantId, sources });
    return generations === undefined ? undefined : { tenantId, sources, generations };
  }

  /**
   * The tenant and the definition came from look-ups that may be a moment old. Throws if the tenant
   * is closed after all, and says whether the sources were taken from the right definition.
   */
  private async confirm(reader: CallerContext, type: ContentType): Promise<boolean> {
    const [isEnabled, latest] = await Promise.all([
      this.tenants.isEnabled(reader.tenantId),
      this.catalog.get(reader, type.name),
    ]);
    if (!isEnabled) throw signInNeeded();
    if (latest.stamp !== type.stamp) this.catalog.invalidate(type);
    return latest.stamp === type.stamp;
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

function send({ body, etag, route }: CachedResponse, response: Response): void {
  response.req.route = route;
  response.setHeader('X-Cache', 'HIT');
  if (tagRead(response, etag)) {
    response.end();
    return;
  }
  response.setHeader('Content-Type', 'application/json; charset=utf-8');
  response.setHeader('Content-Length', body.length);
  response.end(body);
}
