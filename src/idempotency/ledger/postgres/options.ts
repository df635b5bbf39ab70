import type { PoolConfig } from 'pg';
import { identifierRule, resolveShared } from '../pooled/options.js';
import type { PooledLedgerOptions, PooledSettings, Signature } from '../pooled/options.js';

/** The second argument of `PgLedger`. */
export interface PgLedgerOptions extends PooledLedgerOptions {
  /** The schema of the ledger's tables, which nothing else may use. Default `onceward_ledger`. */
  readonly schema?: string;
}

export interface Settings extends PooledSettings {
  readonly schema: string;
}

const SIGNATURE: Signature = {
  name: 'PgLedger',
  urlSetting: 'connectionString',
  rules: { schema: identifierRule(63) },
};

export function resolveSettings(config: PoolConfig | null, options: PgLedgerOptions): Settings {
  const shared = resolveShared(SIGNATURE, config, options, {
    lockTimeoutMs: Number(config?.lock_timeout),
    idleTimeoutMs: Number(config?.idle_in_transaction_session_timeout),
  });
  return { ...shared, schema: options.schema ?? 'onceward_ledger' };
}
