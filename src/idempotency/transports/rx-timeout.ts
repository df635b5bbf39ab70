/** An rxjs `timeout()` nearer to the handler stops waiting for it, but can't stop it. */
export function mayStillBeRunning(error: unknown): boolean {
  return error instanceof Error && error.name === 'TimeoutError' && 'info' in error;
}
