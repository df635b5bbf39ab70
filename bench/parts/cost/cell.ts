import type { Workload } from '../../options.js';
import type { Turn } from '../../rig/turns.js';
import type { Form } from '../../server/protocol.js';

/** One form under one workload, with its turns added up by round. */
export interface Cell {
  readonly workload: Workload;
  readonly form: Form;
  readonly turns: Turn[];
}

export const WORKLOAD_LABELS: Record<Workload, string> = {
  'no-key': 'No key',
  'first-use': 'First use',
  replay: 'Replay',
};
