import { applyDecorators } from '@nestjs/common';
import {
  IsNotEmpty,
  IsString,
  Matches,
  MaxLength,
  ArrayNotEmpty,
  IsArray,
  IsIn,
  ValidateBy,
  type ValidationArguments,
} from 'class-validator';
import { Transform } from 'class-transformer';
import { ROLES } from '../context/roles.js';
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

/** One role or more. A role that is named twice counts once. */
export function IsRoleList(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }): unknown => (Array.isArray(value) ? [...new Set(value)] : value)),
    IsArray(),
    ArrayNotEmpty(),
    IsIn(ROLES, { each: true }),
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
