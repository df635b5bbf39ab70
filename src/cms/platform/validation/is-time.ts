import { applyDecorators } from '@nestjs/common';
import { Transform } from 'class-transformer';
import { ValidateBy, type ValidationArguments } from 'class-validator';
import { toUtc, whyNotATime } from './dates.js';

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
