import { applyDecorators, createParamDecorator, Param, UseGuards } from '@nestjs/common';
import type { ExecutionContext } from '@nestjs/common';
import { ApiParam } from '@nestjs/swagger';
import type { Request } from 'express';
import { ApiIfMatch, readIfMatch } from '../platform/http/versions.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { KnownBody, NeverIgnored } from '../platform/validation/known-input.js';
import { EntryDto } from './entries.dto.js';
import { misplacedDraft, misplacedSchedule, scheduleBesideData } from './input/hazards.js';
import type { EntryAddress } from './writing/entry-locks.js';

/** Both APIs serve the entry routes, so that the console needs one origin only. */
export const ENTRY_ROUTES = ['api/v1/content/:type', 'api/admin/entries/:type'];

/** For a route that makes values live: a draft or a schedule must not go unread. */
export const MayPublish = (): MethodDecorator => NeverIgnored(misplacedDraft, misplacedSchedule);

/** For a route that takes `{data}`. An entry may be sent back as it was read. */
export const TakesEntry = (): MethodDecorator =>
  applyDecorators(KnownBody(EntryDto), MayPublish(), UseGuards(scheduleBesideData));

const ENTRY_ID = new IdPipe('entry');

export const EntryId = (): ParameterDecorator => Param('id', ENTRY_ID);

const ApiAddress = applyDecorators(
  ApiParam({ name: 'type', type: String }),
  ApiParam({ name: 'id', type: String }),
  ApiIfMatch,
);

/** Injects the `EntryAddress` of a write: the path's type and id, and `If-Match`. */
export const Address = createParamDecorator(
  (_data: unknown, host: ExecutionContext): EntryAddress => {
    const { params, headers } = host
      .switchToHttp()
      .getRequest<Request<{ type: string; id: string }>>();
    const expected = readIfMatch(headers['if-match']);
    return { type: params.type, id: ENTRY_ID.transform(params.id), expected };
  },
  [
    (target, key = ''): void => {
      ApiAddress(target, key, Object.getOwnPropertyDescriptor(target, key) ?? {});
    },
  ],
);
