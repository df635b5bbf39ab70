import type { PipeTransform } from '@nestjs/common';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { toUtc, whyNotATime } from '../../platform/validation/dates.js';

/** Stands in for the DTO pipe, which needs a body. Gives `publish_at` in UTC, if there is one. */
export class PublishTimePipe implements PipeTransform<unknown, string | undefined> {
  transform(given: unknown): string | undefined {
    if (given === undefined || given === null) return undefined;
    const time = typeof given === 'string' ? toUtc(given.trim()) : undefined;
    if (time) return time;
    throw ValidationFailed.of('publish_at', 'invalid_type', `publish_at ${whyNotATime(given)}`);
  }
}
