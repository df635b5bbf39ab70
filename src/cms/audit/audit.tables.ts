import type { AuditRecordDto } from './audit.dto.js';

export interface AuditRow extends Omit<AuditRecordDto, 'changes'> {
  /** JSON. */
  changes: string | null;
}

export const COLUMNS = [
  'id',
  'tenant_id',
  'user_id',
  'actor',
  'action',
  'resource_type',
  'resource_id',
  'resource_name',
  'changes',
  'created_at',
] as const satisfies readonly (keyof AuditRow)[];

/** How many of a tenant's older rows have this action and user. */
export interface CountRow {
  tenant_id: string;
  action: string;
  user_id: string;
  records: number;
  /** The highest of a tenant's is the id below which all its rows are counted. */
  counted_below: string;
}

declare module '../platform/database/tables.js' {
  interface Tables {
    audit_log: AuditRow;
    audit_counts: CountRow;
  }
}
