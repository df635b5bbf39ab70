import { IsOptional, IsString } from 'class-validator';
import { PageDto, PageQueryDto } from '../platform/paging/page.dto.js';

export class AuditQueryDto extends PageQueryDto {
  /** Only this action, such as `entry.create`. */
  @IsOptional()
  @IsString()
  action?: string;
}

export class AuditRecordDto {
  id!: string;
  tenant_id!: string;
  /** The user or the API key that made the change. */
  user_id!: string;
  action!: string;
  resource_type!: string;
  resource_id!: string;
  created_at!: string;
}

export class AuditPageDto extends PageDto {
  data!: AuditRecordDto[];
  /** The same as `total_count`. */
  total!: number;
}
