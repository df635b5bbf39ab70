import { Injectable } from '@nestjs/common';
import type { CanActivate, ExecutionContext, RawBodyRequest } from '@nestjs/common';
import type { Request, Response } from 'express';
import { anonymousOf } from '../../context/caller-context.js';
import { ValidationFailed, type FieldError } from '../../errors/validation-failed.js';
import { hasBody } from '../../http/body/body.guard.js';
import { isRead } from '../../http/methods.js';
import { headerFor, refusalOf } from './report.js';
import { routeInputOf, type RouteInput } from './route-input.js';
import { isObject, unknownMembers, type Unknown } from './shape.js';

const MAX_REPORTED = 100;
const STRICT = /(?:^|,)\s*handling\s*=\s*"?strict"?\s*(?:[,;]|$)/i;

/**
 * Tells a caller of the input that its route doesn't read: in a header, or as a 422 if it asked for
 * strict handling or the route finds it a hazard. As a guard, it refuses before a key is claimed.
 */
@Injectable()
export class IgnoredInputGuard implements CanActivate {
  private readonly routes = new WeakMap<object, RouteInput | null>();

  canActivate(host: ExecutionContext): true {
    const route = this.inputOf(host);
    if (!route) return true;
    const http = host.switchToHttp();
    const request = http.getRequest<RawBodyRequest<Request>>();
    if (route.readsJson) assertJson(request);

    const ignored: Unknown[] = [];
    let count = 0;
    for (const unknown of unknownInput(request, route)) {
      const hazard = hazardIn(unknown, route, request.body);
      if (hazard) throw new ValidationFailed([hazard]);
      if (++count <= MAX_REPORTED) ignored.push(unknown);
    }
    if (count === 0) return true;

    if (STRICT.test(String(request.headers.prefer))) {
      throw new ValidationFailed(ignored.map((unknown) => refusalOf(unknown)));
    }
    const header = headerFor(ignored, count > ignored.length);
    http.getResponse<Response>().setHeader('X-Ignored-Input', header);
    return true;
  }

  private inputOf(host: ExecutionContext): RouteInput | null {
    let route = this.routes.get(host.getHandler());
    if (route === undefined) this.routes.set(host.getHandler(), (route = routeInputOf(host)));
    return route;
  }
}

function assertJson({ body, rawBody, headers }: RawBodyRequest<Request>): void {
  if (body !== undefined || !rawBody?.length) return;
  const sent = headers['content-type']?.split(';', 1)[0] ?? 'none';
  const message = `the body must be JSON, sent with Content-Type: application/json, not ${sent}`;
  throw ValidationFailed.of('body', 'invalid_type', message);
}

function* unknownInput(request: RawBodyRequest<Request>, route: RouteInput): Generator<Unknown> {
  if (request.url.includes('?')) {
    for (const unknown of unknownMembers(request.query, route.query)) {
      // It names the tenant only for a caller who hasn't signed in.
      if (unknown.name === 'tenant' && anonymousOf(request)) continue;
      if (!route.queryPatterns.some((pattern) => pattern.test(unknown.name))) yield unknown;
    }
  }
  const body: unknown = request.body;
  if (isObject(body)) {
    yield* unknownMembers(body, route.body);
  } else if (isRead(request) ? hasBody(request) : !route.readsJson && request.rawBody?.length) {
    yield { name: 'body', path: 'body', value: body, shape: new Map() };
  }
}

function hazardIn(
  unknown: Unknown,
  { hazards }: RouteInput,
  body: unknown,
): FieldError | undefined {
  for (const hazard of hazards) {
    const advice = hazard(unknown, body);
    if (advice) return refusalOf(unknown, advice);
  }
  return undefined;
}
