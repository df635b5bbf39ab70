import type { PipeTransform } from '@nestjs/common';
import { RequestValidationPipe } from '../../platform/validation/request-validation.pipe.js';
import type { Definition } from '../content-type.model.js';
import { DefineContentTypeDto } from '../content-types.dto.js';
import { readDefinition } from './read-definition.js';

export class DefinitionPipe implements PipeTransform<unknown, Promise<Definition>> {
  private readonly shape = new RequestValidationPipe();

  async transform(body: unknown): Promise<Definition> {
    const metadata = { type: 'body', metatype: DefineContentTypeDto } as const;
    const input = (await this.shape.transform(
      structuredClone(body),
      metadata,
    )) as DefineContentTypeDto;
    // A default is any JSON, and Nest's pipe drops members named `constructor` or `__proto__`.
    input.fields.forEach((field, at) => {
      field.default = (body as DefineContentTypeDto).fields[at]?.default;
    });
    return readDefinition(input);
  }
}
