/**
 * Thrown by a handler that keeps its own account of failures: the message comes again after
 * `delayMs`, is not logged, and doesn't die of it.
 */
export class Postponed extends Error {
  constructor(readonly delayMs: number) {
    super('postponed by its handler');
  }
}
