/** A test runner's two functions. Jest's globals are the default; give others' yourself. */
export interface ContractRunner {
  readonly describe?: (name: string, body: () => void) => unknown;
  readonly it?: (name: string, body: () => Promise<void>) => unknown;
}

export function resolveRunner(given: ContractRunner): Required<ContractRunner> {
  const globals = globalThis as ContractRunner;
  const { describe = globals.describe, it = globals.it } = given;
  if (!describe || !it) {
    throw new Error('There is no global describe and it: pass those of your runner as options.');
  }
  return { describe, it };
}
