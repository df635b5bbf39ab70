import { ApiProperty } from '@nestjs/swagger';
import type { JsonText } from '../json/json-text.js';

export class RevisionDto {
  id!: string;
  entry_id!: string;
  /** The entry's data just before an update. */
  @ApiProperty({ type: 'object', additionalProperties: true })
  data!: JsonText;
  /** The time of that update. */
  created_at!: string;
  /** The user or API key that wrote that update. Null for viewers, and if it was not recorded. */
  author_id!: string | null;
  /** That user's email or that key's name, as it read then. */
  author!: string | null;
}

export class LinkedRevisionDto extends RevisionDto {
  /** The ids that each relation pointed to, by the field's name. Their entries may be gone. */
  @ApiProperty({
    type: 'object',
    additionalProperties: { type: 'array', items: { type: 'string' } },
  })
  links!: Record<string, string[]>;
}
