import { ApiProperty } from '@nestjs/swagger';
import { IsOptional, IsString } from 'class-validator';
import type { Changes } from '../platform/events/write-events.js';
import { PageDto, PageQueryDto } from '../platform/paging/page.dto.js';

export class AuditQueryDto extends PageQueryDto {
  /** An action, such as `entry.create`, or all that begin with a word, such as `entry`. */
  @IsOptional()
  @IsString()
  action?: string;

  /** The user or the API key that made the change. */
  @IsOptional()
  @IsString()
  user_id?: string;

  @IsOptional()
  @IsString()
  resource_id?: string;

  /** From this time on, or from the start of this day in UTC. */
  @IsOptional()
  @IsString()
  from?: string;

  /** Up to and with this time, or this whole day in UTC. */
  @IsOptional()
  @IsString()
  to?: string;
}

export class AuditRecordDto {
  id!: string;
  tenant_id!: string;
  /** The user or the API key that made the change. */
  user_id!: string;
  /** Their email or name at the time. */
  actor!: string | null;
  action!: string;
  resource_type!: string;
  resource_id!: string;
  /** Its email, title or name at the time, up to 200 characters. */
  resource_name!: string | null;
  /** For users, API keys, tenants, files, webhooks, schedules and settings: what changed, by name. */
  @ApiProperty({
    type: 'object',
    nullable: true,
    additionalProperties: { type: 'object', properties: { from: {}, to: {} } },
  })
  changes!: Changes | null;
  created_at!: string;
}

export class AuditActorDto {
  /** A user or an API key, which may have been deleted. */
  user_id!: string;
  /** Their email or name, as one of their changes has it. */
  actor!: string | null;
}

export class AuditPageDto extends PageDto {
  data!: AuditRecordDto[];
  /** The same as `total_count`. */
  total!: number;
}
