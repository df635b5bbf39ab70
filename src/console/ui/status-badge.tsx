import type { ReactNode } from 'react';
import { Badge } from './badge.js';

/** An HTTP status, or a dash where no response came. */
export function StatusBadge({ status }: { status: number | null | undefined }): ReactNode {
  if (!status) return <span className="muted">–</span>;
  return <Badge tone={status < 400 ? 'success' : 'warning'}>{status}</Badge>;
}
