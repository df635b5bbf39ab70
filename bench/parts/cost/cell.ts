import type { Workload } from '../../options.js';
import { isOurs } from '../../rig/orders-app.js';
import type { Turn } from '../../rig/turns.js';
import { PEERS, type Form } from '../../server/protocol.js';

/** One form under one workload, with its turns added up by round. */
export interface Cell {
  readonly workload: Workload;
  readonly form: Form;
  readonly turns: Turn[];
}

/** A bare application has no use for a key. */
export function takes(form: Form, workload: Workload): boolean {
  return workload === 'no-key' || PEERS.includes(form) || isOurs(form);
}

export const WORKLOAD_LABELS: Record<Workload, string> = {
  'no-key': 'No key',
  'first-use': 'First use',
  replay: 'Replay',
};
