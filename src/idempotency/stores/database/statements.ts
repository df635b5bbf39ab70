import { ROW_VERSION } from './key-row.js';

/** How many keys a statement removes at most, so that it holds their locks only briefly. */
export const BATCH_SIZE = 1000;

export const ID = 'tenant_id, idempotency_key, user_id';
export const CONTENT = 'version, method, path, fingerprint, owner, status, payload';
export const STATE = 'replay_count, created_at, expires_at';

export const THE_KEY = 'k.tenant_id = $1 and k.idempotency_key = $2 and k.user_id = $3';

/** The pieces that databases spell differently. */
export interface Phrases {
  readonly now: string;
  readonly fromNow: (ms: string) => string;
  readonly inMilliseconds: (column: string) => string;
  readonly cast: (parameter: string, type: string) => string;
  /** Makes a write give a row for each that it changes. */
  readonly returning: string;
}

const POSTGRES: Phrases = {
  now: 'now()',
  fromNow: (ms) => `now() + ${ms}::float8 * interval '1 millisecond'`,
  inMilliseconds: (column) => `floor(extract(epoch from ${column}) * 1000)::float8`,
  cast: (parameter, type) => `${parameter}::${type}`,
  returning: 'returning 1',
};

/**
 * Every statement of the store, as PostgreSQL takes it. One about a key takes its tenant, key and user first, then its
 * owner, the time to live, and the request's method, path and fingerprint, as far as it needs them.
 *
 * A finished key whose receipt has the same answer keeps no payload, and lasts only while that
 * receipt does. Receipts are read without a lock, so no statement waits for a request's transaction.
 */
export class Statements {
  protected readonly summary: string;
  protected readonly isSelected: string;
  protected readonly isHeld: string;
  private readonly isUnexpired: string;

  constructor(
    protected readonly keys: string,
    private readonly receipts: string,
    private readonly phrases = POSTGRES,
  ) {
    const { now, inMilliseconds, cast } = phrases;
    this.summary = `version, idempotency_key, user_id, method, path, fingerprint, status, replay_count,
      ${inMilliseconds('created_at')} as created_ms, ${inMilliseconds('expires_at')} as expires_ms`;
    this.isSelected = `k.tenant_id = $1 and k.idempotency_key = $2
      and (${cast('$3', 'text')} is null or k.user_id = $3)`;
    this.isUnexpired = `k.expires_at > ${now}`;
    this.isHeld = `${THE_KEY} and k.owner = $4 and ${this.isUnexpired}`;
  }

  /** Takes a key that has no row. Planning {@link claim} costs several times as much as all of this. */
  get claimNew(): string {
    return `
      insert into ${this.keys} (${ID}, ${CONTENT}, ${STATE})
      values ($1, $2, $3, ${ROW_VERSION}, $6, $7, $8, $4, null, null, 0, now(), ${this.phrases.fromNow('$5')})
      on conflict do nothing returning 1`;
  }

  /** Gives the key in the way, or a row with no version for a win, or nothing after a lost race. */
  get claim(): string {
    return `
      with taken as (${this.select(THE_KEY)}),
      counted as (
        update ${this.keys} k set replay_count = k.replay_count + 1
        where ${THE_KEY} and k.status is not null and exists (select from taken)
          and (k.method, k.path, k.fingerprint) = ($6, $7, $8)
      ),
      won as (${this.insertIfFree('$4, null, null', 'not exists (select from taken)')})
      select taken.* from taken full join won on true`;
  }

  get renew(): string {
    return `update ${this.keys} k set expires_at = ${this.phrases.fromNow('$5')} where ${this.isHeld} ${this.phrases.returning}`;
  }

  /** Also takes the status and the payload. */
  get finish(): string {
    return `
      update ${this.keys} k
      set owner = null, method = $6, path = $7, fingerprint = $8, status = ${this.phrases.cast('$9', 'int')},
        payload = ${this.payloadUnlessInReceipt}, expires_at = ${this.phrases.fromNow('$5')}
      where ${this.isHeld} ${this.phrases.returning}`;
  }

  /** As {@link finish}, for a key that nobody holds. */
  get finishIfFree(): string {
    return this.insertIfFree(
      `null, ${this.phrases.cast('$9', 'int')}, ${this.payloadUnlessInReceipt}`,
      '$4::text is not null',
    );
  }

  get release(): string {
    return `delete from ${this.keys} k where ${this.isHeld} ${this.phrases.returning}`;
  }

  get peek(): string {
    return `select ${this.summary} from ${this.keys} k where ${THE_KEY} and ${this.isLive}`;
  }

  get countReplay(): string {
    return `
      update ${this.keys} k set replay_count = k.replay_count + 1
      where ${THE_KEY} and k.status is not null and ${this.isUnexpired}`;
  }

  /** The user may be null, for all of them. */
  get find(): string {
    return `${this.select(this.isSelected)} order by created_at desc`;
  }

  get delete(): string {
    return `delete from ${this.keys} k where ${this.isSelected}`;
  }

  /** Takes a tenant, a user or null, a limit and an offset. An empty page is a row with no version. */
  get list(): string {
    const listed = `${this.keys} k
      where k.tenant_id = $1 and (${this.phrases.cast('$2', 'text')} is null or k.user_id = $2) and ${this.isUnexpired}`;
    return `
      select total, page.* from (select count(*) as total from ${listed}) counted
      left join (
        select ${this.summary}, created_at from ${listed} order by created_at desc limit $3 offset $4
      ) page on true
      order by created_at desc`;
  }

  get count(): string {
    return `
      select count(status) as completed, count(owner) as running
      from ${this.keys} k where k.tenant_id = $1 and ${this.isUnexpired}`;
  }

  get deleteTenant(): string {
    return this.deleteBatch('tenant_id = $1', 'for update');
  }

  /** Skipping locked rows lets replicas purge side by side, and spares a key that is being claimed. */
  get purge(): string {
    return this.deleteBatch(
      `expires_at <= ${this.phrases.now} order by expires_at`,
      'for update skip locked',
    );
  }

  /** Changes nothing, but needs all that a claim needs: the tables, the grants and a primary. */
  get probe(): string {
    return `
      with added as (insert into ${this.keys} (tenant_id) select '' where false),
      changed as (update ${this.keys} set owner = null where false),
      removed as (delete from ${this.keys} where false)
      ${this.select('false')}`;
  }

  protected get payloadUnlessInReceipt(): string {
    return `case when not exists (
      select from ${this.receipts} k
      where ${THE_KEY} and k.fingerprint = $8 and k.status = $9::int and k.payload = $10::bytea
    ) then $10::bytea end`;
  }

  private get itsReceipt(): string {
    return `${this.receipts} r
      where r.tenant_id = k.tenant_id and r.idempotency_key = k.idempotency_key
        and r.user_id = k.user_id and r.fingerprint = k.fingerprint and r.status = k.status`;
  }

  protected get isLive(): string {
    // `offset 0` keeps the planner from hashing every receipt, which it may find cheap while they are few.
    return `(${this.isUnexpired} and (k.status is null or k.payload is not null
      or exists (select from ${this.itsReceipt} offset 0)))`;
  }

  protected select(condition: string): string {
    return `
      select ${this.summary}, coalesce(k.payload, (select r.payload from ${this.itsReceipt})) as payload
      from ${this.keys} k where ${condition} and ${this.isLive}`;
  }

  protected insertIfFree(ownerStatusPayload: string, condition: string): string {
    const columns = `${CONTENT}, ${STATE}`;
    return `
      insert into ${this.keys} as k (${ID}, ${columns})
      select $1, $2, $3, ${ROW_VERSION}, $6, $7, $8, ${ownerStatusPayload}, 0, now(), ${this.phrases.fromNow('$5')}
      where ${condition}
      on conflict (${ID}) do update set (${columns}) = (${columns.replace(/\w+/g, 'excluded.$&')})
      where not ${this.isLive}
      returning 1`;
  }

  protected deleteBatch(condition: string, lock: string): string {
    return `
      delete from ${this.keys} where (${ID}) in (
        select ${ID} from ${this.keys} where ${condition} limit ${BATCH_SIZE} ${lock}
      ) returning 1`;
  }
}
