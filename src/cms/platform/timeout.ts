/** Settles as `call` does, or rejects once the time is up. It can't stop the call. */
export function withTimeout<T>(call: Promise<T>, ms: number): Promise<T> {
  return new Promise((resolve, reject) => {
    // After a stall of this process the reply may be waiting, unread, so it gets one more turn.
    const timer = setTimeout(
      () => setImmediate(reject, new Error(`no answer within ${ms} ms`)),
      ms,
    );
    void call.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
