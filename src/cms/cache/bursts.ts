/**
 * Lets those who wait go on together, at the end of the event loop's turn or once there are enough.
 * Answers that are written back to back cost less than those that each follow a read.
 */
export class Bursts {
  private waiting = 0;
  private release?: () => void;
  private released = Promise.resolve();

  constructor(private readonly size: number) {}

  next(): Promise<void> {
    if (this.waiting++ === 0) {
      this.released = new Promise((resolve) => (this.release = resolve));
      setImmediate(this.flush);
    }
    if (this.waiting === this.size) this.flush();
    return this.released;
  }

  private readonly flush = (): void => {
    this.waiting = 0;
    this.release?.();
  };
}
