import { RedisLink } from './link.js';
import { isUnknownScript, type Script, type ScriptArgument } from './script.js';

/** ioredis has these for every command, but declares only some. */
type Evaluator = Record<'evalBuffer' | 'evalshaBuffer', (...args: unknown[]) => Promise<unknown>>;

const CONNECTING: readonly string[] = ['wait', 'connecting', 'connect'];

/** The host's client, used through its public commands alone, which add its `keyPrefix`. */
export class HostLink extends RedisLink {
  private hasBeenReady = false;

  override async ping(): Promise<void> {
    this.refuseWhileAway();
    await super.ping();
  }

  protected async send(
    script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<unknown> {
    const client = this.client as unknown as Evaluator;
    this.refuseWhileAway();
    try {
      return await client.evalshaBuffer(script.sha, keys.length, ...keys, ...args);
    } catch (error) {
      if (!isUnknownScript(error)) throw error;
      return client.evalBuffer(script.source, keys.length, ...keys, ...args);
    }
  }

  /**
   * The client would queue the command, and run it long after its request was refused. Only a
   * first connection is waited for, since a lazy client makes none until it gets a command.
   */
  private refuseWhileAway(): void {
    const { status } = this.client;
    if (status === 'ready') this.hasBeenReady = true;
    else if (this.hasBeenReady || !CONNECTING.includes(status)) {
      throw new Error(`the Redis client is not connected (its status is ${status})`);
    }
  }
}
