import { RoundRobin } from '../platform/fairness/round-robin.js';

export interface Traffic {
  readonly connectionsAccepted: number;
  readonly requestsInFlight: number;
}

/** A flood of connections may slow the line down, but not stop it. */
const MOST_TURNS_WITHOUT_A_START = 10;

/**
 * Starts the requests of a busy process one at a time, each client's in turn.
 *
 * A turn of the event loop accepts only one connection. If turns were long, the excess would queue
 * in the kernel, where it can be neither seen nor refused. So connections go first and turns stay
 * short, and the queue forms here.
 */
export class Pacer {
  private readonly lines = new RoundRobin<{ readonly start: () => void; readonly since: number }>();
  private acceptedBefore = 0;
  private turnsWithoutAStart = 0;

  /** Up to `unpaced` requests in flight start at once, unless connections are waiting. */
  constructor(
    private readonly traffic: Traffic,
    private readonly unpaced: number,
  ) {}

  /** How long the first in this client's line has waited. */
  lagOf(client: string): number {
    const first = this.lines.firstOf(client);
    return first ? performance.now() - first.since : 0;
  }

  admit(client: string, start: () => void): void {
    const isCalm = this.lines.isEmpty && this.traffic.requestsInFlight <= this.unpaced;
    if (isCalm && !this.isAccepting) return start();
    if (this.lines.isEmpty) setImmediate(this.takeTurn);
    this.lines.push(client, { start, since: performance.now() });
  }

  private get isAccepting(): boolean {
    return this.traffic.connectionsAccepted !== this.acceptedBefore;
  }

  private readonly takeTurn = (): void => {
    const yields = this.isAccepting && ++this.turnsWithoutAStart < MOST_TURNS_WITHOUT_A_START;
    this.acceptedBefore = this.traffic.connectionsAccepted;
    const next = yields ? undefined : this.lines.shift();
    if (!this.lines.isEmpty) setImmediate(this.takeTurn);
    if (!next) return;
    this.turnsWithoutAStart = 0;
    next.start();
  };
}
