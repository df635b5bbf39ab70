import { Injectable, UseGuards, applyDecorators } from '@nestjs/common';
import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { ApiHeader, ApiQuery, ApiResponse } from '@nestjs/swagger';
import type { Request } from 'express';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { OPERATORS } from '../../fields/field-handler.js';
import { anonymousOf } from '../../platform/context/caller-context.js';
import { AnonymousRead } from '../../platform/context/route.decorators.js';
import { KnownQuery } from '../../platform/validation/known-input.js';
import { LISTS } from '../input/parameters.js';

/** Gives the 401 for a type that isn't public, before anything else about the request is judged. */
@Injectable()
class PublicReadGuard implements CanActivate {
  constructor(private readonly catalog: Catalog) {}

  canActivate(host: ExecutionContext): true | Promise<true> {
    const request = host.switchToHttp().getRequest<Request>();
    const anonymous = anonymousOf(request);
    return (
      !anonymous || this.catalog.getPublic(anonymous, String(request.params.type)).then(() => true)
    );
  }
}

/** A read that a type with `public_read` opens to all. */
export const EntryRead = (): MethodDecorator =>
  applyDecorators(
    AnonymousRead(),
    UseGuards(PublicReadGuard),
    ApiHeader({ name: 'If-None-Match', description: 'The `ETag` of an earlier response.' }),
    ApiResponse({ status: 304, description: 'The response still has that `ETag`.' }),
  );

const textParameter = (name: string, description: string): MethodDecorator =>
  ApiQuery({ name, description, required: false, type: String });

const SELECTION_NAMES = ['populate', LISTS.populate, 'fields', LISTS.fields];

const SELECTION = [
  textParameter(
    'populate',
    'Relation and media fields whose targets are put in `data`, as a comma list.',
  ),
  textParameter('fields', 'The only fields to give in `data`, as a comma list.'),
];

export const TakesSelection = (): MethodDecorator =>
  applyDecorators(KnownQuery(...SELECTION_NAMES), ...SELECTION);

const TEXT = { type: 'string' };
const BY_OPERATOR = {
  type: 'object',
  properties: Object.fromEntries(
    OPERATORS.map((name) => [name, name === 'in' ? { type: 'array', items: TEXT } : TEXT]),
  ),
};

export const TakesListQuery = (): MethodDecorator =>
  applyDecorators(
    KnownQuery('filters', /^filters\[/, 'sort', LISTS.sort, 'q', ...SELECTION_NAMES),
    ApiQuery({
      name: 'filters',
      description:
        'As `filters[<field>]=<value>` or `filters[<field>][<operator>]=<value>`. A field may also ' +
        'be `id`, `created_at`, `updated_at`, `_status`, `_deleted` or `<relation>.<field>`.',
      required: false,
      style: 'deepObject',
      explode: true,
      schema: { type: 'object', additionalProperties: { oneOf: [TEXT, BY_OPERATOR] } },
    }),
    textParameter('sort', 'Up to three fields, as in `-published_at,title` or `title:desc`.'),
    textParameter('q', 'Words that the text fields must all hold, the last as a prefix.'),
    ...SELECTION,
  );
