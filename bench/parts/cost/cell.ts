import type { Workload } from '../../options.js';
import type { Turn } from '../../rig/orders-load.js';
import type { Form } from '../../server/protocol.js';

/** One form under one workload, with a turn for each round. */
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
