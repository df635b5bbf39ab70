import { applyDecorators } from '@nestjs/common';
import { Transform } from 'class-transformer';
import { IsIn } from 'class-validator';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];

function normalized(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const method = value.trim().toUpperCase();
  return method === '' || method === '*' ? null : method;
}

/** An HTTP method in any letter case. Empty text and `*` become null, which stands for any. */
export function IsMethod(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }) => normalized(value)),
    IsIn(METHODS),
  );
}
