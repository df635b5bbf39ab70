/**
 * Makes SIGTERM and SIGINT end a process that is still starting, until the function that it gives
 * is called. PID 1, as in a container, ignores a signal that it has no handler for. Nothing is lost:
 * no request has been taken, and migrations run in a transaction.
 */
export function exitOnSignals(): () => void {
  const exit = (signal: string): never => {
    console.error(`${signal}: stopped while starting`);
    process.exit(0);
  };
  process.on('SIGTERM', exit).on('SIGINT', exit);
  return () => void process.off('SIGTERM', exit).off('SIGINT', exit);
}
