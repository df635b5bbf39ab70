import { LRUCache } from 'lru-cache';
import type { KeySelector, RequestDigest, ScopedKey } from '../../ports/model.js';
import {
  IdempotencyStore,
  type Claim,
  type ClaimRequest,
  type Completion,
  type KeyCounts,
  type KeyPage,
  type KeyRecord,
  type ListQuery,
  type StoreInfo,
} from '../../ports/idempotency-store.js';
import { Batcher, CLAIM, FINISH } from './batches.js';
import { escapeText, KeyNames, keyOfMember, RecordReader, writeLabel } from './record.js';
import { BATCH_SIZE, type Integer, type Script, type ScriptArgument } from './lua.js';
import * as keyScripts from './key-scripts.js';
import type { RedisLink } from './link.js';
import { probe } from './probe.js';
import * as tenantScripts from './tenant-scripts.js';

const MAX_REMEMBERED_TENANTS = 1000;

/** Keeps keys in Redis, where each change to a key is made within one script. */
export class RedisStore extends IdempotencyStore {
  readonly info: StoreInfo;
  private readonly namesByTenant = new LRUCache<string, KeyNames>({
    max: MAX_REMEMBERED_TENANTS,
    memoMethod: (tenantId): KeyNames => new KeyNames(this.keyspace, tenantId),
  });
  private readonly claims: Batcher<Buffer | null>;
  private readonly finishes: Batcher<Integer>;

  constructor(
    readonly link: RedisLink,
    private readonly keyspace: string,
    reason: string,
  ) {
    super();
    this.info = { backend: 'redis', shared: true, reason, degraded: false };
    this.claims = new Batcher(link, CLAIM);
    this.finishes = new Batcher(link, FINISH);
  }

  async claim(id: ScopedKey, claim: ClaimRequest): Promise<Claim> {
    return claimOf(await this.take(id, claim));
  }

  async renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    return isOne(await this.onKey(keyScripts.RENEW, id, [owner, Math.ceil(lockTtlMs)]));
  }

  async finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    const { owner, request, answer, ttlMs, evenIfFree } = completion;
    const label = writeLabel(id.userId, request);
    const { status, payload } = answer;
    const args = [owner, evenIfFree ? 1 : 0, Math.ceil(ttlMs), status, label, hidden(payload)];
    return isOne(await this.finishes.call(this.names(id.tenantId), id, args, payload.length));
  }

  async release(id: ScopedKey, owner: string): Promise<boolean> {
    return isOne(await this.onKey(keyScripts.RELEASE, id, [owner]));
  }

  async peek(id: ScopedKey): Promise<RequestDigest | undefined> {
    const record = await this.onKey(keyScripts.PEEK, id, []);
    return record ? new RecordReader(record).request : undefined;
  }

  async countReplay(id: ScopedKey): Promise<void> {
    await this.onKey(keyScripts.COUNT_REPLAY, id, []);
  }

  async list({ tenantId, userId, limit, offset }: ListQuery): Promise<KeyPage> {
    const { indexes } = this.names(tenantId);
    const ranks = limit > 0 ? [offset, offset + limit - 1] : [1, 0];
    const [total, rows] = await (userId === undefined
      ? this.link.runUntilDone(tenantScripts.LIST, indexes, ranks)
      : this.walk(indexes, userId, { limit, offset }));
    const keys = rows.map(([member, record]) =>
      new RecordReader(record).toSummary(tenantId, keyOfMember(member.toString())),
    );
    return { keys, total: Number(total) };
  }

  async count(tenantId: string): Promise<KeyCounts> {
    const { indexes } = this.names(tenantId);
    const [total, running] = await this.link.runUntilDone(tenantScripts.COUNT, indexes, []);
    const inFlight = Number(running);
    return { completed: Number(total) - inFlight, inFlight };
  }

  async find({ tenantId, key, userId }: KeySelector): Promise<KeyRecord[]> {
    const records =
      userId === undefined
        ? await this.readForAllUsers(this.names(tenantId), escapeText(key))
        : [await this.onKey(keyScripts.READ, { tenantId, userId, key }, [])];
    return records
      .flatMap((record) => (record ? new RecordReader(record) : []))
      .sort((a, b) => b.createdMicros - a.createdMicros)
      .map((record) => record.toRecord(tenantId, key));
  }

  async delete({ tenantId, key, userId }: KeySelector): Promise<void> {
    const { indexes } = this.names(tenantId);
    await (userId === undefined
      ? this.link.runUntilDone(tenantScripts.DELETE_FOR_ALL_USERS, indexes, [escapeText(key)])
      : this.onKey(keyScripts.DELETE, { tenantId, userId, key }, []));
  }

  async deleteTenant(tenantId: string): Promise<void> {
    const { indexes } = this.names(tenantId);
    await this.link.runUntilDone(tenantScripts.DELETE_TENANT, indexes, []);
  }

  async ping(): Promise<void> {
    await Promise.all([this.link.ping(), probe(this.link, this.keyspace)]);
  }

  close(): Promise<void> {
    this.flush();
    return this.link.close();
  }

  /** Takes the key if it is free, or returns the record that holds it. */
  protected take(
    id: ScopedKey,
    { owner, lockTtlMs, request }: ClaimRequest,
  ): Promise<Buffer | null> {
    const label = writeLabel(id.userId, request);
    return this.claims.call(this.names(id.tenantId), id, [Math.ceil(lockTtlMs), label + owner]);
  }

  private names(tenantId: string): KeyNames {
    return this.namesByTenant.memo(tenantId);
  }

  protected onKey<Reply>(
    script: Script<Reply>,
    id: ScopedKey,
    args: ScriptArgument[],
  ): Promise<Reply> {
    // A release must not overtake the claim that it undoes.
    this.flush();
    const names = this.names(id.tenantId);
    return this.link.run(script, [...names.indexes, ...names.ofKey(id)], args);
  }

  private flush(): void {
    this.claims.flush();
    this.finishes.flush();
  }

  /** Users have no index of their own, so one user's page takes a walk over the tenant's. */
  private async walk(
    indexes: readonly string[],
    userId: string,
    { limit, offset }: Pick<ListQuery, 'limit' | 'offset'>,
  ): Promise<[total: number, rows: tenantScripts.Row[]]> {
    const page = [];
    let total = 0;
    for (let bound = '+inf'; ;) {
      const args = [escapeText(userId), bound, offset - total, offset + limit - total];
      const [matches, rows, lastCreated] = await this.link.run(tenantScripts.WALK, indexes, args);
      total += Number(matches);
      page.push(...rows);
      if (!lastCreated) return [total, page];
      bound = `(${lastCreated.toString()}`;
    }
  }

  /** Every user's record for a key. Answers may be large, so each is read by itself. */
  private async readForAllUsers(names: KeyNames, key: string): Promise<(Buffer | null)[]> {
    const read = (member: string): Promise<Buffer | null> =>
      this.link.run(tenantScripts.READ_MEMBER, [names.record(member)], []);
    const records = [await read(key)];
    for (let bound = `[${key} `; ;) {
      const args = [key, bound];
      const batch = await this.link.run(tenantScripts.QUALIFIED_MEMBERS, names.indexes, args);
      const members = batch.map(String);
      records.push(...(await Promise.all(members.map(read))));
      const last = members[BATCH_SIZE - 1];
      if (last === undefined) return records;
      bound = `(${last}`;
    }
  }
}

function claimOf(record: Buffer | null): Claim {
  if (!record) return { kind: 'won' };
  const { request, answer } = new RecordReader(record);
  return answer ? { kind: 'finished', request, answer } : { kind: 'running', request };
}

/**
 * Tracers, such as OpenTelemetry's for ioredis, record a script's arguments as text. ioredis sends
 * a buffer's bytes, so an answer with another text reaches Redis whole and stays out of traces.
 */
function hidden(payload: Buffer): Buffer {
  const view = payload.subarray();
  view.toString = placeholder;
  return view;
}

function placeholder(): string {
  return '[stored answer]';
}

function isOne(reply: Integer): boolean {
  return Number(reply) === 1;
}
