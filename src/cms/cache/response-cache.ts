import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Gauge, Registry } from 'prom-client';
import { Config } from '../platform/config/config.js';
import { CacheCounts } from './cache-counts.js';
import { Generations, type Dependencies } from './generations.js';

/** What a response depends on, as it stood before the response's query. */
export interface Basis extends Dependencies {
  readonly generations: string;
}

export interface CachedResponse {
  readonly basis: Basis;
  readonly body: Buffer;
  readonly etag: string;
  /** Its `X-Total-Count`. */
  readonly total?: string;
  /** Express's route, by which the metrics label a request. */
  readonly route: unknown;
}

/** A miss on its way to the database, which other requests for its URL can wait for. */
export class PendingMiss {
  readonly startedAt = performance.now();
  setBasis!: (basis?: Basis) => void;
  setResponse!: (response?: CachedResponse) => void;
  readonly basis = new Promise<Basis | undefined>((resolve) => (this.setBasis = resolve));
  readonly response = new Promise<CachedResponse | undefined>(
    (resolve) => (this.setResponse = resolve),
  );

  constructor(readonly key: string) {}
}

/** About what a response takes besides its body and its key. */
const OVERHEAD_BYTES = 1024;
/** One response must not push out most of the others. */
const LARGEST_SHARE = 1 / 8;

/** This process's responses, and the misses that are on their way to becoming responses. */
@Injectable()
export class ResponseCache {
  private readonly responses: LRUCache<string, CachedResponse>;
  private readonly misses = new Map<string, PendingMiss>();
  private readonly ttlMs: number;

  constructor(
    private readonly generations: Generations,
    config: Config,
    counts: CacheCounts,
    registry: Registry,
  ) {
    const maxSize = config.get('CACHE_MAX_BYTES');
    this.ttlMs = config.get('CACHE_TTL');
    const responses = (this.responses = new LRUCache<string, CachedResponse>({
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
      help: 'What the cached responses take of CACHE_MAX_BYTES, those that are out of date included.',
      registers: [registry],
      collect(): void {
        this.set(responses.calculatedSize);
      },
    });
  }

  /**
   * Gives a response that no committed write has outdated, or else a pending miss, which the caller
   * must resolve. It gives neither if the miss that it waited for brought nothing.
   */
  async lookUp(key: string): Promise<CachedResponse | PendingMiss | undefined> {
    const arrivedAt = performance.now();
    for (;;) {
      const response = this.responses.get(key);
      if (response) {
        if (await this.isCurrent(response.basis)) return response;
        if (this.responses.peek(key) === response) this.responses.delete(key);
      }

      const miss = this.misses.get(key);
      if (!miss) return this.beginMiss(key);
      if (miss.startedAt > arrivedAt) return miss.response;
      // That miss began earlier, and so perhaps before a write that this reader knows of.
      const basis = await miss.basis;
      if (!basis) return undefined;
      if (await this.isCurrent(basis)) return miss.response;
      if (this.misses.get(key) === miss) return this.beginMiss(key);
    }
  }

  /** Gives the response to those who wait, and keeps it unless a later miss has taken over. */
  resolve(miss: PendingMiss, response?: CachedResponse): void {
    miss.setBasis();
    miss.setResponse(response);
    if (this.misses.get(miss.key) !== miss) return;
    this.misses.delete(miss.key);
    // Counted from before the query, so that a slow one can't stretch it.
    const ttl = Math.floor(miss.startedAt + this.ttlMs - performance.now());
    if (response && ttl > 0) this.responses.set(miss.key, response, { ttl });
  }

  /** How many of the tenant's responses would be served now. */
  async countOf(tenantId: string): Promise<number> {
    const held = [...this.responses.values()].filter(({ basis }) => basis.tenantId === tenantId);
    const current = await Promise.all(held.map(({ basis }) => this.isCurrent(basis)));
    return current.filter(Boolean).length;
  }

  private async isCurrent(basis: Basis): Promise<boolean> {
    return (await this.generations.read(basis)) === basis.generations;
  }

  private beginMiss(key: string): PendingMiss {
    const miss = new PendingMiss(key);
    this.misses.set(key, miss);
    return miss;
  }
}
