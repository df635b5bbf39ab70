/** A wish to wait for the first attempt, rather than be told that it is running. */
export interface Wait {
  readonly ms: number;
  /** Whether nobody is left to wait for. */
  readonly isGone?: () => boolean;
  /** For work that has nobody to refuse: it also waits out an outage, and is never turned away. */
  readonly persistent?: boolean;
}
/**
 * Where repeats wait for a first attempt, on any instance. They ask the store again at growing
 * intervals, which works with every store, sees a dead holder's claim lapse, and holds nothing else.
 */
export declare class WaitingRoom {
  private readonly capacity;
  private readonly waitersByTenant;
  private waiters;
  private closed;
  /** A tenant may take half of the places that the others leave, so none can take them all. */
  constructor(capacity: number);
  /** Calls `isOver` until it says yes or the time is up; never, if there is no place to wait in. */
  wait(tenantId: string, wait: Wait, isOver: () => Promise<boolean>): Promise<void>;
  /** Ends every wait, so that no work starts while the store is being closed. */
  close(): void;
  private waitersOf;
  private count;
}
