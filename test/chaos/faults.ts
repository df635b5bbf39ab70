import { setTimeout as sleep } from 'node:timers/promises';
import type { Random } from './random.js';
import { LOCK_TTL_MS, type Replica, type Scenario } from './scenario.js';

export const FAULT_NAMES = {
  kill: 'kills',
  pause: 'pauses',
  wipe: 'Redis wipes',
  restart: 'Redis restarts',
  crash: 'database restarts',
};

export type FaultKind = keyof typeof FAULT_NAMES;

/** Strikes replicas, Redis and the database. Faults overlap; one replica stays up. */
export class Faults {
  readonly counts: Partial<Record<FaultKind, number>> = {};
  total = 0;
  private deck: FaultKind[] = [];
  private readonly recovering = new Map<Replica, Promise<void>>();

  constructor(
    private readonly scenario: Scenario,
    private readonly random: Random,
  ) {}

  /** Each round has every kind once, so that even a short run meets them all. */
  async inject(signal: AbortSignal) {
    const { scenario } = this;
    if (this.deck.length === 0) this.deck = this.random.shuffle(scenario.faultKinds);
    const kind = this.deck.pop()!;
    if (kind === 'kill' || kind === 'pause') await this.untilTwoAreUp();
    await (scenario.time ? scenario.time(() => this[kind](), signal) : this[kind]());
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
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
    return this.scenario.redis!.flushall();
  }

  private async restart() {
    await this.scenario.redis!.kill();
    await sleep(this.random.between(0, 300));
    await this.scenario.redis!.restart();
  }

  private crash() {
    return this.scenario.restartDatabase();
  }

  private async untilTwoAreUp() {
    while (this.recovering.size >= this.scenario.replicas.length - 1) {
      await Promise.race(this.recovering.values());
    }
  }

  private async strike(fault: (replica: Replica) => Promise<void>) {
    const { replicas } = this.scenario;
    const replica = this.random.pick(replicas.filter((one) => !this.recovering.has(one)));
    if (!replica.running) throw new Error(`A replica ended by itself:\n${replica.output}`);
    const recovery = fault(replica).then(() => void this.recovering.delete(replica));
    // A replica that doesn't come back stays in the map, and fails whoever waits for it next.
    recovery.catch(() => undefined);
    this.recovering.set(replica, recovery);
  }
}
