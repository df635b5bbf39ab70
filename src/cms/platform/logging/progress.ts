const INTERVAL_MS = 1_000;

/**
 * Prints the first report at once, and then one a second. It goes to standard error: the log is
 * held back during the boot, and a command has none.
 */
export function progressPrinter(task: string): (text: string) => void {
  let printedAt = -Infinity;
  return (text) => {
    if (performance.now() - printedAt < INTERVAL_MS) return;
    printedAt = performance.now();
    console.error(`${task}: ${text}`);
  };
}
