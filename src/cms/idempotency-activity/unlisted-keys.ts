import { Injectable } from '@nestjs/common';
import { IdempotencyStore, type ScopedKey } from '../../idempotency/index.js';
import { Database } from '../platform/database/database.js';

const SAMPLE = 50;
/** A receipt that is about to expire may do so a moment after its key. */
const MARGIN_MS = 10_000;

/** Finds out whether a store has lost keys, as a Redis that came back empty has. */
@Injectable()
export class UnlistedKeys {
  constructor(
    private readonly database: Database,
    private readonly store: IdempotencyStore,
  ) {}

  /** Goes by a sample of the receipts, so that its cost doesn't grow with their number. */
  async exist(tenantId: string): Promise<boolean> {
    const keys = await this.database.scan(() => this.sample(tenantId));
    // A store that is away lists nothing at all, and its own routes say so.
    const held = await Promise.all(keys.map((key) => this.store.peek(key))).catch(() => []);
    return held.some((request) => request === undefined);
  }

  private sample(tenantId: string): Promise<ScopedKey[]> {
    return this.database.query
      .selectFrom('receipts')
      .select(['tenant_id as tenantId', 'idempotency_key as key', 'user_id as userId'])
      .where('tenant_id', '=', tenantId)
      .where('expires_at', '>', Date.now() + MARGIN_MS)
      .orderBy('idempotency_key')
      .limit(SAMPLE)
      .execute();
  }
}
