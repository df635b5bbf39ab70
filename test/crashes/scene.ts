import { afterAll, beforeAll, expect } from '@jest/globals';
import { ok, type Answer } from '../support/api-client.js';
import { untilStopped } from '../support/child-process.js';
import type { CmsOptions, CmsProcess } from '../support/cms-process.js';
import { useCms, type CmsSuite } from '../support/cms-suite.js';
import { RedisServer } from '../support/redis-server.js';
import type { EngineOrPooler } from '../support/test-database.js';
import { eventually } from '../support/waiting.js';

export const KEYS = '/api/admin/idempotency';

/** An order may be written twice for all that the database cares. An invoice's `ref` is unique. */
export const TYPES = ['order', 'invoice'] as const;

/**
 * Where `halts.mjs` pauses a server: with its claim won and nothing written; with the route's rows
 * written; and with the receipt written too.
 */
export type HaltPoint = 'before-route' | 'before-receipt' | 'before-commit';

export const preload = (file: string) => ['--import', new URL(file, import.meta.url).href];

/** A CMS on a Redis of its own, and the steps that the crash tests share. */
export class Scene {
  redis!: RedisServer;
  readonly suite: CmsSuite;
  private keys = 0;

  /** Call it in a `describe`: it adds the hooks that start and stop everything. */
  constructor(engine: EngineOrPooler, { env, ...options }: CmsOptions = {}) {
    beforeAll(async () => void (this.redis = await RedisServer.start()));
    this.suite = useCms(engine, () => ({ ...options, env: { REDIS_URL: this.redis.url, ...env } }));
    beforeAll(async () => {
      for (const name of TYPES) {
        const fields = [{ name: 'ref', field_type: 'text', unique: name === 'invoice' }];
        await ok(this.suite.root.post('/api/admin/schemas', { name, fields }));
      }
    });
    afterAll(() => this.redis?.stop());
  }

  newKey(prefix = 'key') {
    return `${prefix}-${++this.keys}.`;
  }

  /** A write whose entry holds its key, so that its commits can be counted. */
  write(prefix?: string, type = 'order') {
    return new Write(this.suite, this.newKey(prefix), `/api/v1/content/${type}`);
  }

  /** Waits until this many PostgreSQL sessions wait for a lock. */
  untilBlocked(sessions: number) {
    const waiting = `select pid from pg_stat_activity where wait_event_type = 'Lock'`;
    return eventually(async () =>
      expect(await this.suite.database.query(waiting)).toHaveLength(sessions),
    );
  }
}

export class Write {
  constructor(
    private readonly suite: CmsSuite,
    readonly key: string,
    private readonly path: string,
    private readonly method = 'POST',
  ) {}

  send(cms = this.suite.cms, headers: Record<string, string> = {}, ref = this.key) {
    const { key, method, path } = this;
    return this.suite.root.on(cms).send(method, path, { data: { ref } }, { key, headers });
  }

  /** Sends it to a server that is to halt on it, and waits until that has happened. */
  async sendUntilHalted(cms: CmsProcess, ref = this.key) {
    const answer = this.send(cms, {}, ref);
    answer.catch(() => undefined);
    // A SIGCONT that came before the stop would be lost.
    await untilStopped(cms.pid);
    return { answer };
  }

  /** Sends it as a client should: again after a 409 or a 503. */
  retry(cms = this.suite.cms) {
    return eventually(async () => {
      const answer = await this.send(cms);
      expect(answer.headers['retry-after']).toBeUndefined();
      return answer;
    }, 45_000);
  }

  /** The key's state in the store alone, since lists leave receipts out. */
  async stateInStore(cms = this.suite.cms) {
    const { data } = await ok(this.suite.root.on(cms).get(`${KEYS}?limit=500`));
    const row = data.find(({ key }: { key: string }) => key === this.key);
    return row ? (row.completed ? 'finished' : 'held') : 'free';
  }

  until(state: 'free' | 'held' | 'finished') {
    return eventually(async () => expect(await this.stateInStore()).toBe(state));
  }

  /** The ids of the committed entries that hold its key. */
  async entries() {
    const sql = `select id from entries where data like '%"${this.key}"%'`;
    return (await this.suite.database.query(sql)).map(({ id }) => id);
  }

  receipts() {
    return this.suite.database.query(
      `select * from receipts where idempotency_key = '${this.key}'`,
    );
  }

  /** One entry exists, `first` describes it, and each of `repeats` is a replay of `first`. */
  async expectOnce(first: Answer, ...repeats: Answer[]) {
    expect(first).toMatchObject({ status: this.method === 'POST' ? 201 : 200 });
    expect(await this.entries()).toEqual([first.body.id]);
    for (const repeat of repeats) expect(repeat).toMatchObject(replayOf(first));
  }
}

export const RAN = { headers: { 'idempotency-replayed': 'false' } };
export const REPLAYED = { headers: { 'idempotency-replayed': 'true' } };
export const IN_PROGRESS = { status: 409, headers: { 'idempotency-error': 'in_progress' } };
export const UNAVAILABLE = { status: 503, headers: { 'idempotency-error': 'store_unavailable' } };

export function replayOf({ status, text, headers: { location } }: Answer) {
  return { status, text, headers: { ...REPLAYED.headers, ...(location && { location }) } };
}
