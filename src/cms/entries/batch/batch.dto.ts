import { ApiProperty, getSchemaPath } from '@nestjs/swagger';
import { EntryDto } from '../entries.dto.js';

export const OPS = ['create', 'update', 'delete', 'increment'] as const;

/** OpenAPI 3.0 has no such type, and can't make a reference nullable. */
const NULL = { type: 'object', nullable: true, enum: [null] };

export class OperationDto {
  @ApiProperty({ enum: OPS })
  op!: (typeof OPS)[number];
  /** The content type's name. */
  type!: string;
  /** The entry, for all but `create`. Here and as a relation's value, `$0.id` is the entry of operation 0. */
  id?: string;
  /** Values by field name, for all but `delete`. For `increment`: the numbers to add. */
  data?: Record<string, unknown>;
  /** The entry's `version` as it was read. If there is a newer one: 412. */
  if_version?: number;
  /** An enabled locale, whose translation is meant. Left out: the entry itself. */
  locale?: string;
}

export class BatchDto {
  /** 1 to 100, which run in this order. */
  operations!: OperationDto[];
}

export class BatchResultsDto {
  /** Each operation's entry as that left it, or null for a `delete`. */
  @ApiProperty({
    type: 'array',
    items: { anyOf: [{ $ref: getSchemaPath(EntryDto) }, NULL] },
  })
  results!: (EntryDto | null)[];
}
