import { SetMetadata, type Type, UseGuards, type CanActivate } from '@nestjs/common';
import { getMetadataStorage } from 'class-validator';
import type { Request } from 'express';
import { ValidationFailed, type FieldError } from '../errors/validation-failed.js';
import { hasBody } from '../http/request.js';

export const KNOWN_QUERY = 'onceward:known-query';
export const KNOWN_BODY = 'onceward:known-body';
export const READ_ONLY = 'onceward:read-only';
export const ANY_INPUT = 'onceward:any-input';
export const UNDECLARED_INPUT = 'onceward:undeclared-input';

const MAX_REPORTED = 100;
const MAX_NAME_LENGTH = 100;

/**
 * Query parameters that the handler reads itself, besides those of its `@Query()` DTO.
 * A pattern stands for names such as `filters[…]`. Several of these add up.
 */
export const KnownQuery =
  (...known: (string | RegExp)[]): MethodDecorator =>
  (target, key, descriptor) => {
    const others = Reflect.getMetadata(KNOWN_QUERY, descriptor.value as object) as
      unknown[] | undefined;
    SetMetadata(KNOWN_QUERY, [...(others ?? []), ...known])(target, key, descriptor);
  };

/** The body's DTO, for a handler whose pipe turns the body into another type. */
export const KnownBody = (dto: Type): MethodDecorator => SetMetadata(KNOWN_BODY, dto);

/** Every stored record has these. A body with both is a response that is being sent back. */
export const RECORD_MEMBERS = ['id', 'created_at'] as const;

/**
 * Lets a client send `Response` back as the body. The compiler checks that `readOnly` names exactly
 * its members that `Input` lacks. They have no effect.
 */
export const AcceptsResponse = <Response, Input>(
  readOnly: Record<Exclude<keyof Response, keyof Input | (typeof RECORD_MEMBERS)[number]>, true>,
): MethodDecorator => SetMetadata(READ_ONLY, [...RECORD_MEMBERS, ...Object.keys(readOnly)]);

/** For a controller whose responses no input could change. */
export const AnyInput = (): ClassDecorator => SetMetadata(ANY_INPUT, true);

/** For an extension's controller: a query or a body that no DTO class describes is not checked. */
export const UndeclaredInput = (): ClassDecorator => SetMetadata(UNDECLARED_INPUT, true);

/** The names of a DTO's validated properties. */
export function membersOf(dto: Type): string[] {
  const validators = getMetadataStorage().getTargetValidationMetadatas(dto, '', true, false);
  return [...new Set(validators.map((each) => each.propertyName))];
}

/** Why a name is refused, as the end of a sentence that starts with the name. */
export function whyUnknown(known: readonly string[]): string {
  const advice = known.length > 0 ? `the known names are ${known.join(', ')}` : 'leave it out';
  return `is not known here: ${advice}`;
}

export function unknownInput(name: string, known: readonly string[]): FieldError {
  const field = name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}...` : name;
  return { field, message: `${field} ${whyUnknown(known)}`, code: 'unknown_input' };
}

/** Throws a 422 if any of `names` is not in `known`. */
export function assertKnown(names: readonly string[], known: readonly string[]): void {
  const unknown = names.filter((name) => !known.includes(name)).slice(0, MAX_REPORTED);
  if (unknown.length === 0) return;
  throw new ValidationFailed(unknown.map((name) => unknownInput(name, known)));
}

const emptyByDefault: CanActivate = {
  canActivate(host) {
    const request = host.switchToHttp().getRequest<Request>();
    if (!hasBody(request)) request.body = {};
    return true;
  },
};

/** For a DTO whose members are all optional: no body at all counts as `{}`. */
export const OptionalBody = (): MethodDecorator => UseGuards(emptyByDefault);
