import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Request } from 'express';
import { STATUS } from '../../content-types/content-type.model.js';
import { isRecord } from '../../content-types/values/json.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { meantBy, plain } from '../../platform/validation/ignored/spelling.js';
import type { Hazard } from '../../platform/validation/known-input.js';

const isOneOf = (value: unknown, words: RegExp): boolean =>
  [value].flat().some((each) => each === true || (typeof each === 'string' && words.test(each)));

/** As Strapi, Payload and Directus ask for one. */
export function asksForDraft(name: string, value: unknown): boolean {
  switch (plain(name)) {
    case 'status':
      return isOneOf(value, /^\s*draft\s*$/i);
    case 'draft':
    case 'isdraft':
      return isOneOf(value, /^(true|1|)$/i);
    case 'publish':
    case 'published':
      return value === false || value === 'false';
    default:
      return false;
  }
}

/** A write that was meant as a draft would go live. */
export const misplacedDraft: Hazard = ({ name, value }, body) => {
  if (!asksForDraft(name, value)) return undefined;
  if (isRecord(body) && isRecord(body.data) && body.data[STATUS] === 'draft') return undefined;
  return `for a draft, put "${STATUS}": "draft" among the entry's values`;
};

const TO_SCHEDULE = 'to publish later, send {"publish_at": …} as the body of PUT /{id}/publish';

/** A time that has passed, as in an import, asks for nothing but what happens. */
const mayBeLater = (time: unknown): boolean =>
  Boolean(time) && !(typeof time === 'string' && Date.parse(time.slice(0, 64)) <= Date.now());

/** What was meant for later would go live now. */
export const misplacedSchedule: Hazard = ({ name, value }, body) => {
  // Other writes wrap their values in `data`, so people wrap this one too.
  if (name === 'data' && isRecord(value) && isRecord(body) && !body.publish_at) {
    return mayBeLater(value.publish_at) ? TO_SCHEDULE : undefined;
  }
  return meantBy(name, ['publish_at']) && mayBeLater(value) ? TO_SCHEDULE : undefined;
};

/** An entry that is sent back carries `publish_at`. In a body with no `id`, the caller wrote it. */
export const scheduleBesideData: CanActivate = {
  canActivate(host: ExecutionContext): true {
    const body: unknown = host.switchToHttp().getRequest<Request>().body;
    if (!isRecord(body) || 'id' in body || !mayBeLater(body.publish_at)) return true;
    const message = `publish_at has no effect here: ${TO_SCHEDULE}`;
    throw ValidationFailed.of('publish_at', 'unknown_input', message);
  },
};
