import type { Type } from '@nestjs/common';
import { getMetadataStorage } from 'class-validator';
import type { Known, NamesBeside } from '../known-input.js';

/** The known members of an object. One whose own members aren't checked has null. */
export type Shape = Map<string, Shape | NamesBeside | null>;

/** A parameter or member that nothing reads. */
export interface Unknown {
  readonly name: string;
  /** As a refusal names it, such as `fields.0.requried`. */
  readonly path: string;
  readonly value: unknown;
  /** What is known in its place. */
  readonly shape: Shape;
}

export function shapeOf(known: readonly Known[]): Shape {
  const shape: Shape = new Map();
  for (const part of known) {
    if (typeof part === 'object') {
      for (const [name, inner] of Object.entries(part)) {
        shape.set(name, typeof inner === 'function' ? inner : shapeOf(inner));
      }
    } else {
      for (const name of typeof part === 'string' ? [part] : membersOf(part)) {
        if (!shape.has(name)) shape.set(name, null);
      }
    }
  }
  return shape;
}

/** An answer's class has no validators, but Swagger's compiler plugin lists its own members. */
function membersOf(dto: Type & { _OPENAPI_METADATA_FACTORY?: () => object }): string[] {
  const validators = getMetadataStorage().getTargetValidationMetadatas(dto, '', true, false);
  return [
    ...validators.map((each) => each.propertyName),
    ...Object.keys(dto._OPENAPI_METADATA_FACTORY?.() ?? {}),
  ];
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Goes no deeper than the shape, so an entry's data costs nothing. A wrong type is for the pipes. */
export function* unknownMembers(
  object: Record<string, unknown>,
  shape: Shape,
  prefix = '',
): Generator<Unknown> {
  for (const name of Object.keys(object)) {
    const known = shape.get(name);
    if (known === null) continue;
    const [path, value] = [prefix + name, object[name]];
    if (known === undefined) {
      yield { name, path, value, shape };
      continue;
    }
    const inner = typeof known === 'function' ? shapeOf(known(object)) : known;
    if (isObject(value)) yield* unknownMembers(value, inner, `${path}.`);
    if (!Array.isArray(value)) continue;
    for (const [at, item] of (value as unknown[]).entries()) {
      if (isObject(item)) yield* unknownMembers(item, inner, `${path}.${at}.`);
    }
  }
}
