/** The module can't start as it is set up. The message has one line for each fault. */
export class IdempotencySetupError extends Error {
  override readonly name = 'IdempotencySetupError';

  constructor(problems: readonly string[]) {
    super(problems.join('\n'));
    // The fault is in the set-up, so a trace through the module would only bury the message.
    this.stack = `${this.name}: ${this.message}`;
  }
}
