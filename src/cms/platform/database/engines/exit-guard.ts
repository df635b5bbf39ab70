const IDLE = 0;
const BUSY = 1;
const EXITING = 2;
const LEFT = 3;

/** In case the thread has died, and will never be idle. */
const MAX_WAIT_MS = 60_000;

/**
 * `process.exit` stops threads wherever they are, and `libsql` aborts the process if that is in the
 * middle of a call. This flag, shared by both sides, puts the exit between two calls.
 */
export class ExitGuard {
  /** A thread is busy from the start, since it loads `libsql` first. */
  constructor(readonly flag = new Int32Array(new SharedArrayBuffer(4)).fill(BUSY)) {}

  /** On the thread, before a call. False if the process is exiting. */
  enter(): boolean {
    return Atomics.compareExchange(this.flag, 0, IDLE, BUSY) === IDLE;
  }

  /** On the thread, after a call. */
  leave(): void {
    if (Atomics.compareExchange(this.flag, 0, BUSY, IDLE) === BUSY) return;
    Atomics.store(this.flag, 0, LEFT);
    Atomics.notify(this.flag, 0);
  }

  /** On the main thread, as it exits. Node would wait for the running call in any case. */
  readonly shutOut = (): void => {
    if (Atomics.exchange(this.flag, 0, EXITING) === BUSY)
      Atomics.wait(this.flag, 0, EXITING, MAX_WAIT_MS);
  };
}
