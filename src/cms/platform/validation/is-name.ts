import { applyDecorators } from '@nestjs/common';
import { IsNotEmpty, IsString, Matches, MaxLength } from 'class-validator';

/** What people call something: text that shows as more than a blank. */
export function IsName(): PropertyDecorator {
  return applyDecorators(
    IsString(),
    IsNotEmpty(),
    MaxLength(200),
    Matches(/[^\s\p{Cc}\p{Cf}]/u, { message: '$property must not be only spaces' }),
  );
}
