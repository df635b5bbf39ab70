import { applyDecorators } from '@nestjs/common';
import { Transform } from 'class-transformer';
import { ArrayNotEmpty, IsArray, IsIn } from 'class-validator';
import { ROLES } from '../context/roles.js';

/** One role or more. A role that is named twice counts once. */
export function IsRoleList(): PropertyDecorator {
  return applyDecorators(
    Transform(({ value }): unknown => (Array.isArray(value) ? [...new Set(value)] : value)),
    IsArray(),
    ArrayNotEmpty(),
    IsIn(ROLES, { each: true }),
  );
}
