import { NOW_IN_MICROSECONDS as NOW } from '../../ledger/mysql/dialect.js';
import { ROW_VERSION } from './key-row.js';
import { BATCH_SIZE, CONTENT, ID, STATE, Statements, THE_KEY, type Phrases } from './statements.js';

const PHRASES: Phrases = {
  now: NOW,
  fromNow: (ms) => `${NOW} + ${ms} * 1000`,
  inMilliseconds: (column) => `${column} div 1000`,
  cast: (parameter) => parameter,
  returning: '',
};

/**
 * The store's statements where MySQL needs others. A key keeps its own payload: a write that looks
 * at the receipts could wait for a request's transaction.
 */
export class MySqlStatements extends Statements {
  constructor(keysTable: string, receiptsTable: string) {
    super(keysTable, receiptsTable, PHRASES);
  }

  override get claimNew(): string {
    return this.insertIfFree('$4, null, null');
  }

  override get claim(): string {
    return `${this.claimNew}; set @won = row_count() > 0;
      update ${this.keys} k set replay_count = replay_count + 1
      where ${THE_KEY} and status is not null and (method, path, fingerprint) = ($6, $7, $8);
      select if(@won, null, version) as version, method, path, fingerprint, status, payload
      from ${this.keys} k where ${THE_KEY} and (@won or ${this.isLive})`;
  }

  override get delete(): string {
    return `delete k from ${this.keys} k where ${this.isSelected}`;
  }

  override get release(): string {
    return `delete k from ${this.keys} k where ${this.isHeld}`;
  }

  override get probe(): string {
    const none = `${this.keys} where false`;
    return `insert into ${this.keys} select * from ${none}; update ${this.keys} set owner = null where false;
      delete from ${none}`;
  }

  protected override get payloadUnlessInReceipt(): string {
    return '$10';
  }

  protected override get isLive(): string {
    return `k.expires_at > ${NOW}`;
  }

  protected override select(condition: string): string {
    return `select ${this.summary}, payload from ${this.keys} k where ${condition} and ${this.isLive}`;
  }

  /** The assignments run in order, so `expires_at`, which each of them reads, is the last. */
  protected override insertIfFree(ownerStatusPayload: string): string {
    const columns = `${CONTENT}, ${STATE}`;
    const values = `${ROW_VERSION}, $6, $7, $8, ${ownerStatusPayload}, 0, ${NOW}, ${PHRASES.fromNow('$5')}`;
    const changes = columns
      .split(', ')
      .map((column) => `${column} = if(expires_at > ${NOW}, ${column}, values(${column}))`);
    return `insert into ${this.keys} (${ID}, ${columns}) values ($1, $2, $3, ${values})
      on duplicate key update ${changes.join(', ')}`;
  }

  protected override deleteBatch(condition: string, lock: string): string {
    return `delete k from (select ${ID} from ${this.keys} where ${condition} limit ${BATCH_SIZE} ${lock}) batch
      straight_join ${this.keys} k force index (primary) using (${ID})`;
  }
}
