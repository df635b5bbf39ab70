import { ConflictException } from '@nestjs/common';

/** The 409 for a `unique` field. It names the field in the way that a 422 does. */
export class ValueTaken extends ConflictException {
  constructor(field: string) {
    const message = `${field} must be unique, and another entry has this value`;
    super({ error: message, errors: [{ field, message, code: 'unique' }] });
  }
}
