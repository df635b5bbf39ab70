import type { RedisClient, Script, ScriptArgument } from './script.js';

/** Runs scripts on one client. Nothing that Redis may have run is ever sent again. */
export class ScriptRunner {
  constructor(
    private readonly client: RedisClient,
    private readonly timeoutMs: number,
  ) {}

  async run<Reply>(
    script: Script<Reply>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply> {
    const sentAt = Date.now();
    try {
      return await script.run(this.client, keys, args);
    } catch (error) {
      // A late second try could land behind the release that follows a claim's timeout.
      const isInTime = Date.now() - sentAt < this.timeoutMs / 2;
      if (script.wasDropped(error) && isInTime) return script.run(this.client, keys, args);
      throw withoutArguments(error);
    }
  }

  /** Runs a script that works in batches, and gives null until it is done. */
  async runUntilDone<Reply>(
    script: Script<Reply | null>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply> {
    for (;;) {
      const reply = await this.run(script, keys, args);
      if (reply !== null) return reply;
    }
  }
}

/** ioredis hangs a command's arguments on its error, and a stored answer must not reach a log. */
function withoutArguments(error: unknown): unknown {
  if (error instanceof Error && 'command' in error) delete error.command;
  return error;
}
