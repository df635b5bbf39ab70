import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Gauge, Registry } from 'prom-client';
import { Config } from '../platform/config/config.js';
import { CacheCounts } from './cache-counts.js';
import type { Basis, CachedAnswer } from './cache.model.js';
import { Flight } from './flight.js';
import { Generations } from './generations/generations.js';

/** About what an answer takes besides its body and its key. */
const OVERHEAD_BYTES = 1024;
/** One answer must not push out most of the others. */
const LARGEST_SHARE = 1 / 8;

/** This process's answers, and the misses that are on their way to becoming answers. */
@Injectable()
export class ResponseCache {
  private readonly answers: LRUCache<string, CachedAnswer>;
  private readonly flights = new Map<string, Flight>();
  private readonly ttlMs: number;

  constructor(
    private readonly generations: Generations,
    config: Config,
    counts: CacheCounts,
    registry: Registry,
  ) {
    const maxSize = config.get('CACHE_MAX_BYTES');
    this.ttlMs = config.get('CACHE_TTL');
    const answers = (this.answers = new LRUCache<string, CachedAnswer>({
      max: config.get('CACHE_MAX_ENTRIES'),
      maxSize,
      maxEntrySize: Math.ceil(maxSize * LARGEST_SHARE),
      sizeCalculation: ({ body }, key) => body.length + key.length + OVERHEAD_BYTES,
      ttl: this.ttlMs,
      ttlResolution: 0,
      dispose({ basis }, _key, reason): void {
        if (reason === 'evict') counts.add(basis.tenantId, 'evictions');
      },
    }));
    new Gauge({
      name: 'onceward_cache_bytes',
      help: 'What the cached answers take of CACHE_MAX_BYTES, those that are out of date included.',
      registers: [registry],
      collect(): void {
        this.set(answers.calculatedSize);
      },
    });
  }

  /**
   * Gives an answer that no finished write has outdated, or else a flight, which the caller must
   * land. It gives neither if the flight that it waited for brought nothing.
   */
  async lookUp(key: string): Promise<CachedAnswer | Flight | undefined> {
    const arrivedAt = performance.now();
    for (;;) {
      const answer = this.answers.get(key);
      if (answer) {
        if (await this.isCurrent(answer.basis)) return answer;
        if (this.answers.peek(key) === answer) this.answers.delete(key);
      }

      const flight = this.flights.get(key);
      if (!flight) return this.takeOff(key);
      if (flight.startedAt > arrivedAt) return flight.answer;
      // It began earlier, and so perhaps before a write that this reader knows of.
      const basis = await flight.basis;
      if (!basis) return undefined;
      if (await this.isCurrent(basis)) return flight.answer;
      if (this.flights.get(key) === flight) return this.takeOff(key);
    }
  }

  /** Hands the answer to those who wait, and keeps it unless a later flight has taken over. */
  land(flight: Flight, answer?: CachedAnswer): void {
    flight.land(answer);
    if (this.flights.get(flight.key) !== flight) return;
    this.flights.delete(flight.key);
    // Counted from before the query, so that a slow one can't stretch it.
    const ttl = Math.floor(flight.startedAt + this.ttlMs - performance.now());
    if (answer && ttl > 0) this.answers.set(flight.key, answer, { ttl });
  }

  /** How many of the tenant's answers would be served now. */
  async countOf(tenantId: string): Promise<number> {
    const held = [...this.answers.values()].filter(({ basis }) => basis.tenantId === tenantId);
    const current = await Promise.all(held.map(({ basis }) => this.isCurrent(basis)));
    return current.filter(Boolean).length;
  }

  private async isCurrent({ sources, generations }: Basis): Promise<boolean> {
    return (await this.generations.read(sources)) === generations;
  }

  private takeOff(key: string): Flight {
    const flight = new Flight(key);
    this.flights.set(key, flight);
    return flight;
  }
}
