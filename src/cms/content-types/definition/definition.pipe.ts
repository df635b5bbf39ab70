import type { PipeTransform } from '@nestjs/common';
import { RequestValidationPipe } from '../../platform/validation/request-validation.pipe.js';
import { DefineContentTypeDto } from '../content-types.dto.js';
import { isRecord } from '../values/json.js';
import { readDefinition } from './read-definition.js';
import type { Proposal } from './settle.js';

/** The DTO pipe refuses a request of more values than this, by counting them. */
const MAX_OUTLINED = 10_000;

export class DefinitionPipe implements PipeTransform<unknown, Promise<Proposal>> {
  private readonly shape = new RequestValidationPipe();

  async transform(body: unknown): Promise<Proposal> {
    const metadata = { type: 'body', metatype: DefineContentTypeDto } as const;
    const input = (await this.shape.transform(outlineOf(body), metadata)) as DefineContentTypeDto;
    input.fields.forEach((field, at) => {
      const given = (body as DefineContentTypeDto).fields[at];
      field.default = given?.default;
      field.validation?.forEach((rule, place) => {
        rule.params = given?.validation?.[place]?.params;
      });
    });
    return readDefinition(input);
  }
}

/**
 * A definition without its defaults and its rules' parameters. They are free-form JSON, in which the
 * DTO pipe would bound the members, and drop those named `constructor` or `__proto__`.
 */
function outlineOf(body: unknown): unknown {
  if (!isRecord(body)) return body;
  const fields = mapRecords(body.fields, (field) => ({
    ...field,
    default: undefined,
    validation: mapRecords(field.validation, (rule) =>
      isRecord(rule.params) ? { ...rule, params: {} } : rule,
    ),
  }));
  return { ...body, fields };
}

/** Leaves whatever has another shape for the DTO pipe to refuse. */
function mapRecords(list: unknown, change: (item: Record<string, unknown>) => object): unknown {
  if (!Array.isArray(list) || list.length > MAX_OUTLINED) return list;
  return list.map((item: unknown) => (isRecord(item) ? change(item) : item));
}
