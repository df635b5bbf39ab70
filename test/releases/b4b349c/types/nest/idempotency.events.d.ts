import { Observable } from 'rxjs';
import type { IdempotencyEvent } from '../core/events.js';
/**
 * What the module does, as it happens: inject it and subscribe, for metrics and logs.
 *
 * @example
 * events.pipe(filter((event) => event.type === 'replayed')).subscribe(() => replays.inc());
 */
export declare abstract class IdempotencyEvents extends Observable<IdempotencyEvent> {
  /** How many keyed requests this instance is running, those whose client has gone included. */
  abstract readonly keysInFlight: number;
}
