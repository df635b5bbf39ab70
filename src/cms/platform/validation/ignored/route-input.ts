import type { ExecutionContext, Type } from '@nestjs/common';
import { PARAMTYPES_METADATA, ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { ANY_INPUT, KNOWN_BODY, KNOWN_QUERY, NEVER_IGNORED } from '../known-input.js';
import type { Hazard, Known } from '../known-input.js';
import { shapeOf, type Shape } from './shape.js';

/** All that a route reads from a request's query and body. */
export interface RouteInput {
  readonly query: Shape;
  /** Further parameters, such as those that go on in brackets. */
  readonly queryPatterns: readonly RegExp[];
  readonly body: Shape;
  readonly readsJson: boolean;
  readonly hazards: readonly Hazard[];
}

type Arguments = Record<string, { index: number; data?: unknown }>;

/** Gathers it from the handler's arguments and decorators. Null if the route takes anything. */
export function routeInputOf(host: ExecutionContext): RouteInput | null {
  const declared = <T>(key: string): T[] =>
    [host.getClass(), host.getHandler()].flatMap(
      (target) => (Reflect.getMetadata(key, target) as T[] | undefined) ?? [],
    );
  if (declared(ANY_INPUT).length > 0) return null;

  const query = declared<Known | RegExp>(KNOWN_QUERY);
  const names = query.filter((known): known is Known => !(known instanceof RegExp));
  const body = argumentsFrom(RouteParamtypes.BODY, host);
  return {
    query: shapeOf([...argumentsFrom(RouteParamtypes.QUERY, host), ...names]),
    queryPatterns: query.filter((known) => known instanceof RegExp),
    body: shapeOf([...body, ...declared<Known>(KNOWN_BODY)]),
    readsJson: body.length > 0,
    hazards: declared<Hazard>(NEVER_IGNORED),
  };
}

/** The name that each argument picks or, if it takes the whole, its class. */
function argumentsFrom(source: RouteParamtypes, host: ExecutionContext): Known[] {
  const [controller, { name }] = [host.getClass(), host.getHandler()];
  const all = (Reflect.getMetadata(ROUTE_ARGS_METADATA, controller, name) ?? {}) as Arguments;
  const prototype = controller.prototype as object;
  const types = (Reflect.getMetadata(PARAMTYPES_METADATA, prototype, name) ?? []) as Type[];
  return Object.entries(all)
    .filter(([key]) => key.startsWith(`${source}:`))
    .map(([, { index, data }]) => (typeof data === 'string' ? data : (types[index] ?? Object)));
}
