import type { Basis, CachedAnswer } from './cache.model.js';

/** A miss on its way to the database, which other requests for its URL can wait for. */
export class Flight {
  readonly startedAt = performance.now();
  setBasis!: (basis?: Basis) => void;
  private setAnswer!: (answer?: CachedAnswer) => void;
  readonly basis = new Promise<Basis | undefined>((resolve) => (this.setBasis = resolve));
  readonly answer = new Promise<CachedAnswer | undefined>((resolve) => (this.setAnswer = resolve));

  constructor(readonly key: string) {}

  /** With no answer, those who wait read for themselves. */
  land(answer?: CachedAnswer): void {
    this.setBasis();
    this.setAnswer(answer);
  }
}
