import { SetMetadata, type Type } from '@nestjs/common';

export const KNOWN_QUERY = 'onceward:known-query';
export const KNOWN_BODY = 'onceward:known-body';

/** A name, a DTO's validated members, or members that hold objects (or lists of them) with theirs. */
export type Known = string | Type | { readonly [member: string]: readonly Known[] };

/**
 * Parameters that the route reads besides those of its `@Query()` DTO and `@Query('name')`.
 * `filters` also stands for `filters[…]`. A controller's add to its routes'.
 */
export const KnownQuery = (...known: Known[]): ClassDecorator & MethodDecorator =>
  SetMetadata(KNOWN_QUERY, known);

/**
 * Members that the route accepts besides those of its `@Body()` DTO and `@Body('name')`: what a
 * pipe of its own reads, and what its answers carry.
 */
export const KnownBody = (...known: Known[]): ClassDecorator & MethodDecorator =>
  SetMetadata(KNOWN_BODY, known);
