/**
 * How long the event loop has gone without catching up, and how much it took on meanwhile.
 *
 * A turn of the loop reads every request that is waiting, but accepts only one connection. So it
 * has caught up at the end of a turn that accepted none. A timer's lag would miss a queue of
 * connections, and would blame a pause on the requests that come after it.
 */
export class BusySpell {
  /** The requests taken on in this spell. */
  requests = 0;
  private startedAt?: number;
  private acceptedBefore = 0;

  constructor(private readonly source: { readonly connectionsAccepted: number }) {}

  get durationMs(): number {
    return this.startedAt === undefined ? 0 : performance.now() - this.startedAt;
  }

  addRequest(): void {
    this.requests += 1;
    if (this.startedAt !== undefined) return;
    this.startedAt = performance.now();
    setImmediate(this.endOfTurn);
  }

  private readonly endOfTurn = (): void => {
    if (this.source.connectionsAccepted === this.acceptedBefore) {
      this.startedAt = undefined;
      this.requests = 0;
    } else {
      this.acceptedBefore = this.source.connectionsAccepted;
      setImmediate(this.endOfTurn);
    }
  };
}
