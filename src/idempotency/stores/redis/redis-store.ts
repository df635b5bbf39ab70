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
import { closeClient, pingClient } from './client.js';
import { escapeText } from './escaping.js';
import { BATCH_SIZE } from './index-lua.js';
import { KeyNames, keyOfMember } from './key-names.js';
import * as keyScripts from './key-scripts.js';
import { RecordReader, writeLabel } from './record.js';
import { ScriptRunner } from './script-runner.js';
import type { RedisClient, Script, ScriptArgument } from './script.js';
import * as tenantScripts from './tenant-scripts.js';

export interface RedisStoreOptions {
  readonly keyspace: string;
  readonly timeoutMs: number;
  /** Why this store is in use. */
  readonly reason: string;
}

const MAX_REMEMBERED_TENANTS = 1000;

/** Keeps keys in Redis, where each change to a key is one script. It owns its client. */
export class RedisStore extends IdempotencyStore {
  readonly info: StoreInfo;
  private readonly keyspace: string;
  private readonly scripts: ScriptRunner;
  private readonly namesByTenant = new Map<string, KeyNames>();

  constructor(
    private readonly client: RedisClient,
    { keyspace, timeoutMs, reason }: RedisStoreOptions,
  ) {
    super();
    this.info = { backend: 'redis', shared: true, reason, degraded: false };
    this.keyspace = keyspace;
    this.scripts = new ScriptRunner(client, timeoutMs);
  }

  async claim(id: ScopedKey, bid: ClaimRequest): Promise<Claim> {
    const args = [bid.owner, Math.ceil(bid.lockTtlMs), writeLabel(id.userId, bid.request)];
    const record = await this.onKey(keyScripts.CLAIM, id, args);
    if (!record) return { kind: 'won' };
    const { request, answer } = new RecordReader(record);
    return answer ? { kind: 'finished', request, answer } : { kind: 'running', request };
  }

  async renew(id: ScopedKey, owner: string, lockTtlMs: number): Promise<boolean> {
    return (await this.onKey(keyScripts.RENEW, id, [owner, Math.ceil(lockTtlMs)])) === 1;
  }

  async finish(id: ScopedKey, completion: Completion): Promise<boolean> {
    const { owner, request, answer, ttlMs, evenIfFree } = completion;
    const label = writeLabel(id.userId, request);
    const args = [owner, Math.ceil(ttlMs), label, answer.status, evenIfFree ? 1 : 0];
    return (await this.onKey(keyScripts.FINISH, id, [...args, answer.payload])) === 1;
  }

  async release(id: ScopedKey, owner: string): Promise<boolean> {
    return (await this.onKey(keyScripts.RELEASE, id, [owner])) === 1;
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
      ? this.scripts.runUntilDone(tenantScripts.LIST, indexes, ranks)
      : this.walk(indexes, userId, { limit, offset }));
    const keys = rows.map(([member, record]) =>
      new RecordReader(record).toSummary(tenantId, keyOfMember(member.toString())),
    );
    return { keys, total };
  }

  async count(tenantId: string): Promise<KeyCounts> {
    const { indexes } = this.names(tenantId);
    const [total, inFlight] = await this.scripts.runUntilDone(tenantScripts.COUNT, indexes, []);
    return { completed: total - inFlight, inFlight };
  }

  async find({ tenantId, key, userId }: KeySelector): Promise<KeyRecord[]> {
    const records =
      userId === undefined
        ? await this.readKeyText(this.names(tenantId), escapeText(key))
        : [await this.onKey(keyScripts.READ, { tenantId, userId, key }, [])];
    return records
      .flatMap((record) => (record ? new RecordReader(record) : []))
      .sort((a, b) => b.createdMicros - a.createdMicros)
      .map((record) => record.toRecord(tenantId, key));
  }

  async delete({ tenantId, key, userId }: KeySelector): Promise<void> {
    const { indexes } = this.names(tenantId);
    await (userId === undefined
      ? this.scripts.runUntilDone(tenantScripts.DELETE_KEY_TEXT, indexes, [escapeText(key)])
      : this.onKey(keyScripts.DELETE, { tenantId, userId, key }, []));
  }

  async deleteTenant(tenantId: string): Promise<void> {
    const { indexes } = this.names(tenantId);
    await this.scripts.runUntilDone(tenantScripts.DELETE_TENANT, indexes, []);
  }

  ping(): Promise<void> {
    return pingClient(this.client);
  }

  close(): Promise<void> {
    return closeClient(this.client);
  }

  private names(tenantId: string): KeyNames {
    let names = this.namesByTenant.get(tenantId);
    if (!names) {
      if (this.namesByTenant.size >= MAX_REMEMBERED_TENANTS) this.namesByTenant.clear();
      names = new KeyNames(this.keyspace, tenantId);
      this.namesByTenant.set(tenantId, names);
    }
    return names;
  }

  private onKey<Reply>(
    script: Script<Reply>,
    id: ScopedKey,
    args: ScriptArgument[],
  ): Promise<Reply> {
    return this.scripts.run(script, this.names(id.tenantId).forKey(id), args);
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
      const [matches, rows, lastCreated] = await this.scripts.run(
        tenantScripts.WALK,
        indexes,
        args,
      );
      total += matches;
      page.push(...rows);
      if (!lastCreated) return [total, page];
      bound = `(${lastCreated.toString()}`;
    }
  }

  /** Every user's record for a key text. Answers may be large, so each is read by itself. */
  private async readKeyText(names: KeyNames, key: string): Promise<(Buffer | null)[]> {
    const read = (member: string): Promise<Buffer | null> =>
      this.client.getBuffer(names.record(member));
    const records = [await read(key)];
    for (let bound = `[${key} `; ;) {
      const args = [key, bound];
      const batch = await this.scripts.run(tenantScripts.FURTHER_USERS, names.indexes, args);
      const members = batch.map(String);
      records.push(...(await Promise.all(members.map(read))));
      const last = members[BATCH_SIZE - 1];
      if (last === undefined) return records;
      bound = `(${last}`;
    }
  }
}
