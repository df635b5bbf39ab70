/** True if `work` resolves in time, false if it is still pending by then. A rejection is passed on. */
export function settlesWithin(work: Promise<unknown>, timeoutMs: number): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(resolve, timeoutMs, false);
    work.then(() => resolve(true), reject).finally(() => clearTimeout(timer));
  });
}
