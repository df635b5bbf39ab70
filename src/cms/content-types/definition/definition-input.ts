import { applyDecorators } from '@nestjs/common';
import { meantBy } from '../../platform/validation/ignored/spelling.js';
import { KnownBody, NeverIgnored, type Hazard } from '../../platform/validation/known-input.js';
import { ContentTypeDto, DefineContentTypeDto, FieldDto, RuleDto } from '../content-types.dto.js';
import { paramsOf } from './rules.js';

/** Each flag that guards values, and the value of it that guards nothing. */
const OPEN_WHEN = new Map([
  ['private', false],
  ['public_read', true],
]);

const misspeltProtection: Hazard = ({ name, value, shape }) => {
  const meant = meantBy(name, OPEN_WHEN.keys());
  if (meant === undefined || !shape.has(meant) || value === OPEN_WHEN.get(meant)) return undefined;
  return `write ${meant}, or more could be read than you meant`;
};

/** Declares the body of a route that takes a definition. */
export const DefinitionInput = (): MethodDecorator =>
  applyDecorators(
    KnownBody(DefineContentTypeDto, ContentTypeDto, {
      fields: [FieldDto, { validation: [RuleDto, { params: ({ rule }) => paramsOf(rule) }] }],
    }),
    NeverIgnored(misspeltProtection),
  );
