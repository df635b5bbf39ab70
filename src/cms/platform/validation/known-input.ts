import { SetMetadata, type Type } from '@nestjs/common';

export const KNOWN_QUERY = 'onceward:known-query';
export const KNOWN_BODY = 'onceward:known-body';
export const NEVER_IGNORED = 'onceward:never-ignored';
export const ANY_INPUT = 'onceward:any-input';

/** The names that a member may hold, where they depend on the object that it is in. */
export type NamesBeside = (object: Record<string, unknown>) => readonly string[];

/** A name, a DTO's members, or members that hold objects (or lists of them) with theirs. */
export type Known = string | Type | { readonly [member: string]: readonly Known[] | NamesBeside };

/**
 * Judges a parameter or member that the route doesn't know. If ignoring it would widen access or
 * publish, it gives the advice for the 422, such as `write schemas`.
 */
export type Hazard = (
  input: { name: string; value: unknown; shape: ReadonlyMap<string, unknown> },
  body: unknown,
) => string | undefined;

type RouteDecorator = ClassDecorator & MethodDecorator;

/**
 * Parameters that the route reads besides those of its `@Query()` DTO and `@Query('name')`.
 * A pattern stands for names such as `filters[…]`. A controller's add to its routes'.
 */
export const KnownQuery = (...known: (Known | RegExp)[]): RouteDecorator =>
  SetMetadata(KNOWN_QUERY, known);

/**
 * Members that the route accepts besides those of its `@Body()` DTO and `@Body('name')`: what a
 * pipe of its own reads, what nested objects hold, and what its answers carry.
 */
export const KnownBody = (...known: Known[]): RouteDecorator => SetMetadata(KNOWN_BODY, known);

/** Unknown input that the route refuses even if the caller didn't ask for strict handling. */
export const NeverIgnored = (...hazards: Hazard[]): RouteDecorator =>
  SetMetadata(NEVER_IGNORED, hazards);

/** For a route whose answer no input could change. */
export const AnyInput = (): RouteDecorator => SetMetadata(ANY_INPUT, true);
