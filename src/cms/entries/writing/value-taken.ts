import { ConflictException } from '@nestjs/common';

/** The 409 for `unique` fields. It names them in the way that a 422 does. */
export class ValueTaken extends ConflictException {
  constructor(...fields: string[]) {
    const errors = fields.map((field) => ({
      field,
      message: `${field} must be unique, and another entry has this value`,
      code: 'unique',
    }));
    super({ error: errors[0]?.message, errors });
  }
}
