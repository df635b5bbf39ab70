import { Injectable, UseGuards, applyDecorators } from '@nestjs/common';
import type { CanActivate, ExecutionContext, Type } from '@nestjs/common';
import { ApiHeader, ApiQuery, ApiResponse } from '@nestjs/swagger';
import type { Request } from 'express';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { OPERATORS } from '../../fields/field-handler.js';
import { anonymousOf, contextOf } from '../../platform/context/caller-context.js';
import { AnonymousRead } from '../../platform/context/route.decorators.js';
import { TOTAL_COUNT } from '../../platform/http/conditional-read.js';
import { KnownQuery } from '../../platform/validation/known-input.js';
import { takesList } from '../input/filter-syntax.js';
import { LISTS } from '../input/parameters.js';
import { Previews } from './previews.js';

/** Gives the 401 for a bad preview token or a type that isn't public, before anything else is judged. */
@Injectable()
class ReadGuard implements CanActivate {
  constructor(
    private readonly catalog: Catalog,
    private readonly previews: Previews,
  ) {}

  canActivate(host: ExecutionContext): true | Promise<true> {
    const request = host.switchToHttp().getRequest<Request>();
    const anonymous = anonymousOf(request);
    const context = anonymous ?? contextOf(request);
    if (context && request.url.includes('?')) {
      Object.assign(context, { preview: this.previews.verify(context, request.query.preview) });
    }
    return (
      !anonymous || this.catalog.getPublic(anonymous, String(request.params.type)).then(() => true)
    );
  }
}

const textParameter = (name: string, description: string): MethodDecorator =>
  ApiQuery({ name, description, required: false, type: String });

/** What every read of entries takes, with its description. */
const READ_PARAMETERS = {
  locale: 'The locale to read in. A field with no value there falls back on other locales.',
  fallback: 'With `false`, entries that have no translation into `locale` are left out.',
  preview: "A token from `POST /{id}/preview`. It shows that entry's draft.",
};

const READ_NAMES = Object.keys(READ_PARAMETERS);

/** A read that a type with `public_read` opens to all. */
export const EntryRead = (): MethodDecorator =>
  applyDecorators(
    AnonymousRead(),
    UseGuards(ReadGuard),
    KnownQuery(...READ_NAMES),
    ...Object.entries(READ_PARAMETERS).map(([name, text]) => textParameter(name, text)),
    ApiHeader({ name: 'If-None-Match', description: 'The `ETag` of an earlier response.' }),
    ApiResponse({ status: 304, description: 'The response still has that `ETag`.' }),
  );

const SELECTION_NAMES = ['populate', LISTS.populate, 'fields', LISTS.fields];

const SELECTION = [
  textParameter(
    'populate',
    'The relations and files to put in `data`, as a comma list of paths such as `author.avatar`. `*` is all.',
  ),
  textParameter('fields', 'The only fields to give in `data`, as in `title,author.name`.'),
];

export const TakesSelection = (): MethodDecorator =>
  applyDecorators(KnownQuery(...SELECTION_NAMES), ...SELECTION);

const TEXT = { type: 'string' };
const BY_OPERATOR = {
  type: 'object',
  properties: Object.fromEntries(
    OPERATORS.map((name) => [name, takesList(name) ? { type: 'array', items: TEXT } : TEXT]),
  ),
};

export const TakesFilters = (): MethodDecorator =>
  applyDecorators(
    KnownQuery('filters', /^filters\[/, 'sort', LISTS.sort, 'q'),
    ApiQuery({
      name: 'filters',
      description:
        'As `filters[<field>]=<value>` or `filters[<field>][<operator>]=<value>`. A field may also ' +
        'be `id`, `created_at`, `updated_at`, `published_at`, `_status`, `_deleted`, `_has_draft`, ' +
        '`_scheduled` or `<relation>.<field>`. Of `filters[or][0][…]`, `filters[or][1][…]` and so on, one must hold.',
      required: false,
      style: 'deepObject',
      explode: true,
      schema: { type: 'object', additionalProperties: { oneOf: [TEXT, BY_OPERATOR] } },
    }),
    textParameter('sort', 'Up to three fields, as in `-published_at,title` or `title:desc`.'),
    textParameter('q', 'Words that the text fields must all hold, the last as a prefix.'),
  );

export const TakesListQuery = (): MethodDecorator =>
  applyDecorators(
    TakesFilters(),
    KnownQuery('count', ...SELECTION_NAMES),
    ApiQuery({
      name: 'count',
      description: `Adds \`${TOTAL_COUNT}\` to a page.`,
      required: false,
      type: Boolean,
    }),
    ...SELECTION,
  );

export const ApiPage = (type: Type | [Type]): MethodDecorator =>
  ApiResponse({
    status: 200,
    type,
    headers: {
      [TOTAL_COUNT]: {
        description: 'With `count=true`: the number of entries on all pages.',
        schema: { type: 'integer' },
      },
    },
  });
