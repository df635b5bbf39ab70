import { setTimeout as sleep } from 'node:timers/promises';
import type { CmsProcess } from '../support/cms-process.js';
import { LOCK_TTL_MS, type Deployment } from './deployment.js';
import type { Random } from './random.js';

export const FAULT_KINDS = ['kill', 'pause', 'wipe', 'restart'] as const;

type FaultKind = (typeof FAULT_KINDS)[number];

/** Kills and pauses replicas, and wipes and restarts Redis. Faults overlap; one replica stays up. */
export class Faults {
  readonly counts: Record<FaultKind, number> = { kill: 0, pause: 0, wipe: 0, restart: 0 };
  total = 0;
  private deck: FaultKind[] = [];
  private readonly recovering = new Map<CmsProcess, Promise<void>>();

  constructor(
    private readonly deployment: Deployment,
    private readonly random: Random,
  ) {}

  /** Each round of four has every kind once, so that even a short run meets them all. */
  async inject() {
    if (this.deck.length === 0) this.deck = this.random.shuffle(FAULT_KINDS);
    const kind = this.deck.pop()!;
    await this[kind]();
    this.counts[kind]++;
    this.total++;
  }

  async healed() {
    await Promise.all(this.recovering.values());
  }

  private kill() {
    return this.strike((replica) => replica.restart());
  }

  private pause() {
    const pauseMs = this.random.between(1.5 * LOCK_TTL_MS, 3 * LOCK_TTL_MS);
    return this.strike(async (replica) => {
      replica.signal('SIGSTOP');
      await sleep(pauseMs);
      replica.signal('SIGCONT');
    });
  }

  private wipe() {
    return this.deployment.redis.flushall();
  }

  private async restart() {
    await this.deployment.redis.kill();
    await sleep(this.random.between(0, 300));
    await this.deployment.redis.restart();
  }

  private async strike(fault: (replica: CmsProcess) => Promise<void>) {
    const { replicas } = this.deployment;
    while (this.recovering.size >= replicas.length - 1) {
      await Promise.race(this.recovering.values());
    }
    const replica = this.random.pick(replicas.filter((one) => !this.recovering.has(one)));
    if (!replica.running) throw new Error(`A replica ended by itself:\n${replica.output}`);
    const recovery = fault(replica).then(() => void this.recovering.delete(replica));
    // A replica that doesn't come back stays in the map, and fails whoever waits for it next.
    recovery.catch(() => undefined);
    this.recovering.set(replica, recovery);
  }
}
