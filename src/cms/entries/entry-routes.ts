import { Param } from '@nestjs/common';
import { ApiQuery } from '@nestjs/swagger';
import { IdPipe } from '../platform/validation/id.pipe.js';

/** Both APIs serve the entry routes, so that the console needs one origin only. */
export const ENTRY_ROUTES = ['api/v1/content/:type', 'api/admin/entries/:type'];

export const EntryId = (): ParameterDecorator => Param('id', new IdPipe('entry'));

export const ApiFilters = (): MethodDecorator =>
  ApiQuery({
    name: 'filters',
    description: 'Values that fields must equal, as `filters[<field>]=<value>`.',
    required: false,
    style: 'deepObject',
    schema: { type: 'object', additionalProperties: { type: 'string' } },
  });
