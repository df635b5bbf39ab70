/** The module can't start as it is set up. The message has one line for each fault. */
export declare class IdempotencySetupError extends Error {
  readonly name = 'IdempotencySetupError';
  constructor(problems: readonly string[]);
}
