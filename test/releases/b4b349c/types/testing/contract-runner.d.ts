/** A test runner's two functions. Jest's globals are the default; give others' yourself. */
export interface ContractRunner {
  readonly describe?: (name: string, body: () => void) => unknown;
  readonly it?: (name: string, body: () => Promise<void>) => unknown;
}
export declare function resolveRunner(given: ContractRunner): Required<ContractRunner>;
