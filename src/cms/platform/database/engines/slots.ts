import { FairSemaphore } from '../../admission/fair-semaphore.js';
import { QueueTimeout, type DatabaseFault } from '../database.error.js';

/** How long a scan may wait behind others, each of which can take seconds. */
export const SCAN_WAIT_MS = 30_000;

/** A few slots, such as connections, that tenants take in turn. `name` is one in docs/cms/configuration.md. */
export function slotsOf(
  name: string,
  capacity: number,
  maxWaitMs: number,
  fault: DatabaseFault = 'unavailable',
): FairSemaphore {
  return new FairSemaphore({
    name,
    capacity,
    maxWaitMs,
    refusal: () => new QueueTimeout(fault, name),
  });
}
