/** The server can't start. Each fault is one line that tells the operator what to change. */
export class BootError extends Error {
  override readonly name = 'BootError';

  constructor(faults: readonly string[]) {
    super(faults.join('\n'));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
