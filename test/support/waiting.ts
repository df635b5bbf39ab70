import { setTimeout as sleep } from 'node:timers/promises';

/** Retries `check` until it stops throwing, and gives its result or its last error. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 20_000): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

/** Forces a race: code under test waits in `pass()` until the test calls `open()`. */
export class Gate {
  open!: () => void;
  private arrive!: () => void;
  private readonly opened = new Promise<void>((resolve) => (this.open = resolve));
  /** Resolves once somebody is waiting at the gate. */
  readonly reached = new Promise<void>((resolve) => (this.arrive = resolve));

  pass() {
    this.arrive();
    return this.opened;
  }
}
