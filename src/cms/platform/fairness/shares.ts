/** A client may hold this many times what is still free: alone, four fifths of the whole. */
const TIMES_THE_FREE = 4;
const TIMES_AS_MUCH = 4;

/**
 * Divides something scarce, such as places or bytes, among clients that come and go. The more is
 * taken, the lower each one's ceiling, so whoever holds most is stopped while some is still left.
 */
export class Shares {
  private readonly held = new Map<string, number>();
  private total = 0;

  /** A client that holds less than `assured` is admitted even when nothing is free. */
  constructor(
    private readonly capacity: number,
    private readonly assured = 0,
  ) {}

  get taken(): number {
    return this.total;
  }

  /** Whether the client may take more. What it then takes may go past its share, once. */
  admits(client: string): boolean {
    const ceiling = Math.max(TIMES_THE_FREE * (this.capacity - this.total), this.assured);
    return (this.held.get(client) ?? 0) < ceiling;
  }

  /** Whether another client holds over `least`, and several times as much as this one. */
  isDwarfed(client: string, least: number): boolean {
    if (this.total <= least) return false;
    const floor = Math.max(least, TIMES_AS_MUCH * (this.held.get(client) ?? 0));
    for (const held of this.held.values()) if (held > floor) return true;
    return false;
  }

  take(client: string, amount: number): void {
    const held = (this.held.get(client) ?? 0) + amount;
    this.total += amount;
    if (held === 0) this.held.delete(client);
    else this.held.set(client, held);
  }

  giveBack(client: string, amount: number): void {
    this.take(client, -amount);
  }
}
