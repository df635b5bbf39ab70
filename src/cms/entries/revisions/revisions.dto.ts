import { ApiProperty } from '@nestjs/swagger';
import type { JsonText } from '../json/json-text.js';

export class RevisionDto {
  id!: string;
  entry_id!: string;
  /** The entry's data just before an update. */
  @ApiProperty({ type: 'object', additionalProperties: true })
  data!: JsonText;
  created_at!: string;
}
