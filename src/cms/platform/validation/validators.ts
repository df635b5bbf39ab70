import { applyDecorators } from '@nestjs/common';
import {
  IsNotEmpty,
  IsString,
  Matches,
  MaxLength,
  ArrayNotEmpty,
  IsArray,
  ValidateBy,
  type ValidationArguments,
} from 'class-validator';
import { Transform } from 'class-transformer';
import { toUtc, whyNotATime } from './dates.js';

/** What people call something: text that shows as more than a blank. */
export function IsName(): PropertyDecorator {
  return applyDecorators(
    IsString(),
    IsNotEmpty(),
    MaxLength(200),
    Matches(/[^\s\p{Cc}\p{Cf}]/u, { message: '$property must not be only spaces' }),
  );
}

export const ROLE_NAME = /^[a-z][a-z0-9_-]{0,62}$/;
export const ROLE_NAME_EXPECTED = 'must be a letter and then up to 62 letters, digits, - and _';

/** Names of roles and actions are taken in any letter case. */
export const tidyName = (value: unknown): unknown =>
  typeof value === 'string' ? value.trim().toLowerCase() : value;

/** One role or more. A role that is named twice counts once. */
export function IsRoleList(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }): unknown =>
      Array.isArray(value) ? [...new Set(value.map(tidyName))] : value,
    ),
    IsArray(),
    ArrayNotEmpty(),
    Matches(ROLE_NAME, { each: true, message: `each of roles ${ROLE_NAME_EXPECTED}` }),
  );
}

const readTime = (value: unknown): string | undefined =>
  typeof value === 'string' ? toUtc(value.trim()) : undefined;

/** A time with its zone, as people write one. The DTO holds it in UTC. */
export function IsTime(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }): unknown => readTime(value) ?? value),
    ValidateBy({
      name: 'isTime',
      validator: {
        validate: (value: unknown) => readTime(value) !== undefined,
        defaultMessage: (given?: ValidationArguments) => `$property ${whyNotATime(given?.value)}`,
      },
    }),
  );
}
