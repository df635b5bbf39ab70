import { randomUUID } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Logger, type OnApplicationShutdown, type OnModuleDestroy } from '@nestjs/common';
import type { Cluster, Redis } from 'ioredis';
import { withTimeout } from '../../../idempotency/internal.js';
import { messageOf } from '../../platform/errors/boot.error.js';
import { PeriodicTask } from '../../platform/periodic-task.js';
import { Coalescer } from './coalescer.js';
import { Generations } from './generations.js';

const HEARTBEAT_MS = 250;
const TIMEOUT_MS = 1_000;
/** By then every replica's heartbeat has noticed an outage. Every release must agree on it. */
const NOTICED_WITHIN_MS = 1_500;
/** After an outage, the time for the other replicas to reconnect and end what they owe. */
const SETTLE_MS = 1_000;
const DAY_MS = 86_400_000;

export interface RedisGenerationsOptions {
  readonly client: Redis | Cluster;
  readonly keyspace: string;
  readonly answerTtlMs: number;
  /** Given if the connection is the cache's own. */
  readonly close?: () => Promise<void>;
}

/**
 * A generation is a random token, which its first reader sets and a writer deletes. So a Redis
 * that is full can still end one, and a Redis that loses its data has ended them all.
 */
export class RedisGenerations
  extends Generations
  implements OnModuleDestroy, OnApplicationShutdown
{
  readonly driver = 'redis';
  private readonly logger = new Logger('Cache');
  private readonly reads = new Coalescer((sources) => this.fetch(sources));
  private readonly ends = new Coalescer((sources) => this.delete(sources));
  private readonly heartbeat = new PeriodicTask('Cache heartbeat', HEARTBEAT_MS, () => this.beat());
  /** Sources that were written while Redis could not be told. */
  private readonly owed = new Set<string>();
  /** Part of every generation, so that an outage ends them all. */
  private outages = 0;
  private awaySince?: number;
  private settledAt = 0;
  private isUsed = false;
  private isStopped = false;

  constructor(private readonly options: RedisGenerationsOptions) {
    super();
    const connection: EventEmitter = options.client;
    // A Cluster stays open while it loses a node, and with it perhaps the latest deletes.
    for (const event of ['close', '-node']) {
      connection.on(event, () => this.lose(performance.now(), 'the connection was closed'));
    }
    this.heartbeat.start();
  }

  onModuleDestroy(): Promise<void> {
    this.isStopped = true;
    return this.heartbeat.stop();
  }

  async onApplicationShutdown(): Promise<void> {
    await this.options.close?.();
  }

  async read(sources: readonly string[]): Promise<string | undefined> {
    this.isUsed = true;
    if (this.awaySince !== undefined || performance.now() < this.settledAt) return undefined;
    const { outages } = this;
    const bySource = await this.reads.add(sources);
    const tokens = sources.map((source) => bySource.get(source));
    return outages === this.outages && tokens.every(Boolean)
      ? `${outages},${tokens.join()}`
      : undefined;
  }

  async end(source: string): Promise<void> {
    if (await this.ends.add([source])) return;
    const left = (this.awaySince ?? 0) + NOTICED_WITHIN_MS - performance.now();
    if (left > 0) await sleep(left);
  }

  private async fetch(sources: string[]): Promise<Map<string, string | null | undefined>> {
    const tokens = await this.attempt(this.tokensOf(sources.map((each) => this.keyOf(each))));
    return new Map(sources.map((source, index) => [source, tokens?.[index]]));
  }

  private async tokensOf(keys: string[]): Promise<(string | null)[]> {
    const { client, answerTtlMs } = this.options;
    const tokens = await client.mget(keys);
    const missing = keys.filter((_, index) => tokens[index] === null);
    if (missing.length === 0) return tokens;
    // A full Redis refuses these, and the answers that need them are not cached.
    await Promise.allSettled(
      missing.map((key) => client.set(key, randomUUID(), 'PX', answerTtlMs + DAY_MS, 'NX')),
    );
    return client.mget(keys);
  }

  private async delete(sources: string[]): Promise<boolean> {
    const keys = sources.map((source) => this.keyOf(source));
    if ((await this.attempt(this.options.client.del(keys))) !== undefined) return true;
    for (const source of sources) this.owed.add(source);
    return false;
  }

  /** Notices an outage that no read runs into, and its end. */
  private async beat(): Promise<void> {
    if (!this.isUsed && this.awaySince === undefined) return;
    const { outages } = this;
    if (!(await this.attempt(this.options.client.mget(this.keyOf('heartbeat'))))) return;
    const due = [...this.owed];
    this.owed.clear();
    if (due.length > 0) await this.delete(due);
    if (this.awaySince === undefined || outages !== this.outages || this.owed.size > 0) return;
    this.awaySince = undefined;
    this.settledAt = performance.now() + SETTLE_MS;
    this.logger.log('Redis answers again: reads are cached');
  }

  private attempt<T>(command: Promise<T>): Promise<T | undefined> {
    const sentAt = performance.now();
    return withTimeout(command, TIMEOUT_MS).catch((error: unknown) => {
      this.lose(sentAt, messageOf(error));
      return undefined;
    });
  }

  private lose(since: number, cause: string): void {
    this.outages++;
    if (this.awaySince !== undefined) return;
    this.awaySince = since;
    if (!this.isStopped) this.logger.warn(`Redis is away, so reads pass the cache by: ${cause}`);
  }

  /** The braces keep all on one shard of a Cluster, so that one command can take any of them. */
  private keyOf(source: string): string {
    return `${this.options.keyspace}:{cache}:v1:${source}`;
  }
}
