import type { CanActivate, ExecutionContext, RawBodyRequest, Type } from '@nestjs/common';
import { PARAMTYPES_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { isObject } from 'class-validator';
import type { Request } from 'express';
import { anonymousOf } from '../context/caller-context.js';
import { ValidationFailed } from '../errors/validation-failed.js';
import { hasBody, isRead } from '../http/request.js';
import { ANY_INPUT, KNOWN_BODY, KNOWN_QUERY, READ_ONLY, UNDECLARED_INPUT } from './known-input.js';
import { assertKnown, membersOf, RECORD_MEMBERS } from './known-input.js';

/** Browsers and libraries add this parameter to get past caches. */
const CACHE_BUSTER = '_';

interface RouteInput {
  readonly query: string[];
  readonly queryPatterns: RegExp[];
  readonly body: string[];
  readonly readOnly: string[];
  readonly checksQuery: boolean;
  readonly checksBody: boolean;
}

/**
 * Refuses query parameters and top-level body members that a route doesn't read. It is a guard, so
 * it also covers routes with no DTO, and a refusal leaves the idempotency key unused. Nested members
 * are checked by the pipe that reads them.
 */
export class KnownInputGuard implements CanActivate {
  private readonly routes = new WeakMap<object, RouteInput>();

  canActivate(host: ExecutionContext): true {
    if (Reflect.hasMetadata(ANY_INPUT, host.getClass())) return true;
    let route = this.routes.get(host.getHandler());
    if (!route) this.routes.set(host.getHandler(), (route = inputOf(host)));

    const request = host.switchToHttp().getRequest<RawBodyRequest<Request>>();
    if (route.checksQuery && request.url.includes('?')) checkQuery(request, route);
    if (route.checksBody && hasBody(request)) checkBody(request, route);
    return true;
  }
}

function checkQuery(request: Request, { query, queryPatterns }: RouteInput): void {
  const names = Object.keys(request.query).filter(
    (name) => name !== CACHE_BUSTER && !queryPatterns.some((pattern) => pattern.test(name)),
  );
  // Only a caller who hasn't signed in names the tenant in the query.
  assertKnown(names, anonymousOf(request) ? [...query, 'tenant'] : query);
}

function checkBody(request: RawBodyRequest<Request>, route: RouteInput): void {
  const body: unknown = request.body;
  if (isObject(body)) {
    // In a body that someone wrote, a read-only member such as `publish_at` is meant to take effect.
    const isResponse = RECORD_MEMBERS.every((name) => name in body);
    const readOnly = isResponse ? route.readOnly : [];
    const names = Object.keys(body).filter((name) => !readOnly.includes(name));
    assertKnown(names, route.body);
    return;
  }
  if (body === null || !(isRead(request) || request.rawBody?.length)) return;
  if (route.body.length === 0) assertKnown(['body'], []);

  const type = request.headers['content-type']?.split(';', 1)[0] ?? 'none';
  const message =
    body === undefined
      ? `the body must be JSON, sent with Content-Type: application/json, not ${type}`
      : 'the body must be a JSON object';
  throw ValidationFailed.of('body', 'invalid_type', message);
}

function inputOf(host: ExecutionContext): RouteInput {
  const declared = (key: string): unknown => Reflect.getMetadata(key, host.getHandler());
  const bodyDto = declared(KNOWN_BODY) as Type | undefined;
  const query = (declared(KNOWN_QUERY) ?? []) as (string | RegExp)[];
  const queryArguments = argumentsOf(host, RouteParamtypes.QUERY);
  const bodyArguments = argumentsOf(host, RouteParamtypes.BODY);
  const declaresAll = !Reflect.hasMetadata(UNDECLARED_INPUT, host.getClass());
  return {
    query: [
      ...queryArguments.flatMap(namesIn),
      ...query.filter((known) => typeof known === 'string'),
    ],
    queryPatterns: query.filter((known) => known instanceof RegExp),
    body: [...bodyArguments.flatMap(namesIn), ...(bodyDto ? membersOf(bodyDto) : [])],
    readOnly: (declared(READ_ONLY) ?? []) as string[],
    checksQuery: declaresAll || queryArguments.some(isDto),
    checksBody: declaresAll || bodyArguments.some(isDto),
  };
}

type RouteArguments = Record<string, { index: number; data?: unknown }>;

/** What a `@Query()` or `@Body()` argument reads: one name, or all that its type describes. */
type Argument = string | Type;

const namesIn = (argument: Argument): string[] =>
  typeof argument === 'string' ? [argument] : membersOf(argument);

/** TypeScript gives an interface's type as `Object`. */
const isDto = (argument: Argument): boolean =>
  typeof argument !== 'string' && argument !== Object && argument !== Array;

function argumentsOf(host: ExecutionContext, source: RouteParamtypes): Argument[] {
  const [controller, { name }] = [host.getClass(), host.getHandler()];
  const all = (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, name) ?? {}) as RouteArguments;
  const prototype = controller.prototype as object;
  const types = (Reflect.getMetadata(PARAMTYPES_METADATA, prototype, name) ?? []) as Type[];
  return Object.entries(all)
    .filter(([key]) => key.startsWith(`${source}:`))
    .map(([, { index, data }]) => (typeof data === 'string' ? data : (types[index] ?? Object)));
}
