import { applyDecorators, Param, UseGuards } from '@nestjs/common';
import { ApiQuery } from '@nestjs/swagger';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { KnownBody, KnownQuery, NeverIgnored } from '../platform/validation/known-input.js';
import { EntryDto } from './entries.dto.js';
import { misplacedDraft, misplacedSchedule, scheduleBesideData } from './input/hazards.js';

/** Both APIs serve the entry routes, so that the console needs one origin only. */
export const ENTRY_ROUTES = ['api/v1/content/:type', 'api/admin/entries/:type'];

/** For a route that makes values live: a draft or a schedule must not go unread. */
export const MayPublish = (): MethodDecorator => NeverIgnored(misplacedDraft, misplacedSchedule);

/** For a route that takes `{data}`. An entry may be sent back as it was read. */
export const TakesEntry = (): MethodDecorator =>
  applyDecorators(KnownBody(EntryDto), MayPublish(), UseGuards(scheduleBesideData));

export const EntryId = (): ParameterDecorator => Param('id', new IdPipe('entry'));

export const ApiFilters = (): MethodDecorator =>
  applyDecorators(
    KnownQuery('filters'),
    ApiQuery({
      name: 'filters',
      description: 'Values that fields must equal, as `filters[<field>]=<value>`.',
      required: false,
      style: 'deepObject',
      schema: { type: 'object', additionalProperties: { type: 'string' } },
    }),
  );
