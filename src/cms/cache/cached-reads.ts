import { Injectable, type CanActivate, type ExecutionContext } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import { Catalog } from '../content-types/catalog/catalog.js';
import { findField, isMedia, type ContentType } from '../content-types/content-type.model.js';
import { listIn, type QueryParameters } from '../entries/input/parameters.js';
import { typesReadBy } from '../entries/input/query.js';
import { anonymousOf, signInNeeded } from '../platform/context/caller-context.js';
import type { CallerContext } from '../platform/context/caller-context.js';
import { hasBody } from '../platform/http/request.js';
import { tagRead, watchRead } from '../platform/http/conditional-read.js';
import { TenantsRepository } from '../tenants/tenants.repository.js';
import { Bursts } from './bursts.js';
import { CacheCounts } from './cache-counts.js';
import type { Basis, CachedAnswer } from './cache.model.js';
import { Flight } from './flight.js';
import { Generations, mediaSource, tenantSource, typeSource } from './generations/generations.js';
import { ResponseCache } from './response-cache.js';

/** A hit that waits is in flight, and so few can't make the process look overloaded. */
const HITS_A_BURST = 16;

/** Serves hits as middleware, before any route is sought, and prepares misses as a guard. */
@Injectable()
export class CachedReads implements CanActivate {
  private readonly flights = new WeakMap<Request, Flight>();
  private readonly bursts = new Bursts(HITS_A_BURST);

  constructor(
    private readonly cache: ResponseCache,
    private readonly generations: Generations,
    private readonly counts: CacheCounts,
    private readonly catalog: Catalog,
    private readonly tenants: TenantsRepository,
  ) {}

  middleware(): RequestHandler {
    return (request, response, next) => {
      if (!isCacheable(request)) {
        next();
        return undefined;
      }
      return this.cache.lookUp(keyOf(request)).then((found) => {
        if (found instanceof Flight) {
          if (request.socket.destroyed) return this.cache.land(found);
          this.flights.set(request, found);
          whenOver(response, () => this.cache.land(found));
        } else if (found) {
          this.counts.add(found.basis.tenantId, 'hits');
          return this.bursts.next().then(() => send(found, response));
        }
        next();
      });
    };
  }

  canActivate(host: ExecutionContext): true | Promise<true> {
    const request = host.getArgByIndex<Request>(0);
    const reader = anonymousOf(request);
    return !reader || this.prepareMiss(reader, request, host.getArgByIndex<Response>(1));
  }

  private async prepareMiss(
    reader: CallerContext,
    request: Request,
    response: Response,
  ): Promise<true> {
    const flight = this.flights.get(request);
    const type = await this.catalog.getPublic(reader, String(request.params.type));
    const basis = flight && (await this.basisOf(type, request));
    flight?.setBasis(basis);

    watchRead(response, async (etag, body) => {
      const isUnchanged = await this.confirm(reader, type);
      this.counts.add(reader.tenantId, 'misses');
      response.setHeader('X-Cache', 'MISS');
      if (!flight || !basis || !isUnchanged) return;
      const route: unknown = request.route;
      this.cache.land(flight, { basis, body: ownBytes(body), etag, route });
    });
    return true;
  }

  private async basisOf(type: ContentType, request: Request): Promise<Basis | undefined> {
    const { tenantId } = type;
    const query = request.query as QueryParameters;
    const names = typesReadBy(type, query, request.params.field as string | undefined);
    const sources = [tenantSource(tenantId), ...names.map((name) => typeSource(tenantId, name))];
    const populated = listIn(query, 'populate').flatMap((name) => findField(type, name) ?? []);
    if (populated.some(isMedia)) sources.push(mediaSource(tenantId));
    const generations = await this.generations.read(sources);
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

/** `close` alone would wait for the client to take this answer, and those that it is in line behind. */
function whenOver(response: Response, callback: () => void): void {
  const end = response.end.bind(response) as (...args: unknown[]) => Response;
  response.once('close', callback);
  response.end = (...args: unknown[]): Response => {
    callback();
    return end(...args);
  };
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

function send({ body, etag, route }: CachedAnswer, response: Response): void {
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
