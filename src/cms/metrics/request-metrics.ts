import { Injectable } from '@nestjs/common';
import type { Request, RequestHandler } from 'express';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { Listeners } from '../platform/server/listeners.js';

const METHODS = new Set(['GET', 'HEAD', 'OPTIONS', 'POST', 'PUT', 'PATCH', 'DELETE']);

/** Requests and their latency. No label takes its value from the client, so the series are few. */
@Injectable()
export class RequestMetrics {
  private readonly requests: Counter<'method' | 'route' | 'status'>;
  private readonly latency: Histogram<'method' | 'route'>;

  constructor(registry: Registry, listeners: Listeners) {
    const registers = [registry];
    this.requests = new Counter({
      name: 'onceward_http_requests_total',
      help: 'Requests that have ended. Status 499 means that the client hung up first.',
      labelNames: ['method', 'route', 'status'],
      registers,
    });
    // An alert on the increase of shed requests would otherwise miss the first of them.
    for (const method of METHODS) this.requests.inc({ method, route: 'none', status: 503 }, 0);
    this.latency = new Histogram({
      name: 'onceward_http_request_duration_seconds',
      help: 'Time from the headers of a request to the end of its response.',
      labelNames: ['method', 'route'],
      buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
      registers,
    });
    new Gauge({
      name: 'onceward_http_requests_in_flight',
      help: 'Requests that have not been answered yet, the one for these metrics included.',
      registers,
      collect(): void {
        this.set(listeners.requestsInFlight);
      },
    });
  }

  middleware(): RequestHandler {
    return (request, response, next) => {
      const started = performance.now();
      response.once('close', () => {
        const method = METHODS.has(request.method) ? request.method : 'OTHER';
        const route = routeOf(request);
        const status = response.writableEnded ? response.statusCode : 499;
        this.requests.inc({ method, route, status });
        this.latency.observe({ method, route }, (performance.now() - started) / 1000);
      });
      next();
    };
  }
}

/** The route's pattern, such as `/api/v1/content/:type`. */
function routeOf(request: Request): string {
  return (request.route as { path: string } | undefined)?.path ?? 'none';
}
