import type { Answer } from '../support/api-client.js';
import type { RedisServer } from '../support/redis-server.js';
import type { Answers } from './comparison.js';
import type { FaultKind } from './faults.js';
import type { Random } from './random.js';

export const LOCK_TTL_MS = 1000;
export const REPLICAS = 3;

export interface Replica {
  readonly running: boolean;
  readonly output: string;
  signal(signal: NodeJS.Signals): void;
  /** Kills it, and waits until it serves again. */
  restart(): Promise<void>;
}

/** For each promise, the keys that break it. */
export type Findings = Record<string, string[]>;

/** An application under test, with its servers. */
export interface Scenario {
  readonly replicas: readonly Replica[];
  readonly redis?: RedisServer;
  readonly faultKinds: readonly FaultKind[];
  /** One write in so many has a client that makes one attempt, and never returns. */
  readonly givesUpOneIn?: number;
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Ends the database's server as a crash would, and starts it again. */
  restartDatabase(): Promise<void>;
  /** Chooses a key's write, and gives the way to send it to a random replica. */
  writeFor(key: string, random: Random): (signal: AbortSignal) => Promise<Answer>;
  /** Whether a fault can explain this status, so that a client retries. */
  isUnavailable(status: number): boolean;
  /** Picks the moment of a fault. */
  time?(fault: () => Promise<void>, signal: AbortSignal): Promise<void>;
  /** Once all has healed, compares what was stored and done with what clients were told. */
  inspect(answers: Answers): Promise<{ findings: Findings; figures: Record<string, number> }>;
}
