import type { Cluster, Redis } from 'ioredis';
import type { Script, ScriptArgument } from './script.js';
export type RedisClient = Redis | Cluster;
/** How the store uses a client, which depends on whose the client is. */
export declare abstract class RedisLink {
  readonly client: RedisClient;
  private readonly cleanUps;
  constructor(client: RedisClient);
  /** The servers that take writes. */
  get masters(): Redis[];
  run<Reply>(
    script: Script<Reply>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply>;
  /** Runs a script that works in batches, and gives null until it is done. */
  runUntilDone<Reply>(
    script: Script<Reply | null>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<Reply>;
  ping(): Promise<void>;
  /** Calls back when a connection breaks, after which Redis may have lost what it held. */
  onDisconnect(listener: () => void): void;
  close(): Promise<void>;
  protected abstract send(
    script: Script<unknown>,
    keys: readonly string[],
    args: ScriptArgument[],
  ): Promise<unknown>;
  private listen;
}
/** Not `instanceof`: a host's client may come from another copy of ioredis. */
export declare function isCluster(client: RedisClient): client is Cluster;
