import { Param, applyDecorators, createParamDecorator } from '@nestjs/common';
import type { ExecutionContext, Type } from '@nestjs/common';
import { ApiParam, ApiQuery, ApiResponse } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { Problems } from '../content-types/values/problems.js';
import {
  ApiIfMatch,
  readIfMatch,
  versionTag,
  type ExpectedVersions,
} from '../platform/http/versions.js';
import { IdPipe } from '../platform/validation/id.pipe.js';
import { AcceptsResponse, KnownQuery } from '../platform/validation/known-input.js';
import { readVersion } from './batch/operations.js';
import type { EntryDto, WriteEntryDto } from './entries.dto.js';
import type { EntryAddress } from './entry.model.js';

/** Both APIs serve the entry routes, so that the console needs one origin only. */
export const ENTRY_ROUTES = ['api/v1/content/:type', 'api/admin/entries/:type'];

/** The members of an entry that only the server sets. */
export const ENTRY_READ_ONLY = {
  schema_name: true,
  version: true,
  has_draft: true,
  publish_at: true,
  publish_error: true,
  created_by: true,
  published_at: true,
  updated_at: true,
  resolved_locale: true,
  fallback_fields: true,
  translations: true,
} as const;

/** For a route that takes `{data}`. An entry may be sent back as it was read. */
export const TakesEntry = (): MethodDecorator =>
  AcceptsResponse<EntryDto, WriteEntryDto>(ENTRY_READ_ONLY);

/** For a route that concerns one translation if it is given a `locale`. */
export const TakesLocale = (): MethodDecorator =>
  applyDecorators(
    KnownQuery('locale'),
    ApiQuery({
      name: 'locale',
      description: 'An enabled locale, whose translation is meant. Left out: the entry itself.',
      required: false,
      type: String,
    }),
  );

const ENTRY_ID = new IdPipe('entry');

export const EntryId = (): ParameterDecorator => Param('id', ENTRY_ID);

const ApiAddress = applyDecorators(
  ApiParam({ name: 'type', type: String }),
  ApiParam({ name: 'id', type: String }),
  ApiIfMatch,
);

function versionIn(given: unknown): number[] | undefined {
  if (given === undefined || given === null) return undefined;
  const problems = new Problems();
  const versions = problems.take('version', readVersion(given));
  problems.throwIfAny();
  return versions;
}

type Write = Request<{ type: string; id: string }, unknown, { version?: unknown } | undefined>;

/** An entry that is sent back as it was read would otherwise undo every change since that read. */
const expectedBy = ({ headers, body }: Write): ExpectedVersions =>
  readIfMatch(headers['if-match']) ?? versionIn(body?.version);

/** Injects the expected version of a write whose path has no id. */
export const ExpectedVersion = createParamDecorator((_data: unknown, host: ExecutionContext) =>
  expectedBy(host.switchToHttp().getRequest<Write>()),
);

/** Injects the `EntryAddress` of a write: the path's type and id, and the expected version. */
export const Address = createParamDecorator(
  (_data: unknown, host: ExecutionContext): EntryAddress => {
    const request = host.switchToHttp().getRequest<Write>();
    const { params, query } = request;
    const expected = expectedBy(request);
    return { type: params.type, id: ENTRY_ID.transform(params.id), expected, locale: query.locale };
  },
  [
    (target, key = ''): void => {
      ApiAddress(target, key, Object.getOwnPropertyDescriptor(target, key) ?? {});
    },
  ],
);

/** Tells the entry's new version in a response that has no body. */
export function tagVersion(response: Response, version: number): void {
  response.setHeader('ETag', versionTag(version, ''));
}

export const ETAG_HEADER = {
  ETag: { description: "The entry's version, for `If-Match`.", schema: { type: 'string' } },
};

export const ApiTagged = (type?: Type): MethodDecorator =>
  ApiResponse({ status: type ? 200 : 204, type, headers: ETAG_HEADER });
