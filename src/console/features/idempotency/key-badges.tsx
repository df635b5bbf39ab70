import type { ReactNode } from 'react';
import { Badge } from '../../ui/badge.js';
import type { KeyRow } from './model.js';

export function KeyState({ row }: { row: KeyRow }): ReactNode {
  return row.completed ? <Badge>Completed</Badge> : <Badge tone="info">In flight</Badge>;
}
