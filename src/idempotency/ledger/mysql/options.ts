import { identifierRule, resolveShared } from '../pooled/options.js';
import type { PooledLedgerOptions, PooledSettings, Signature } from '../pooled/options.js';

/** The second argument of `MySqlLedger`. */
export interface MySqlLedgerOptions extends PooledLedgerOptions {
  /** What the names of the ledger's tables start with. Default `onceward_`. */
  readonly tablePrefix?: string;
  /** Tables of an engine without transactions, such as MyISAM, whose writes a retry may repeat. */
  readonly nonTransactionalTables?: readonly string[];
}

export interface Settings extends PooledSettings {
  readonly tablePrefix: string;
  readonly nonTransactionalTables: readonly string[];
}

const SIGNATURE: Signature = {
  name: 'MySqlLedger',
  urlSetting: 'uri',
  rules: {
    tablePrefix: identifierRule(40),
    nonTransactionalTables: [
      (value) => Array.isArray(value) && value.every((name) => typeof name === 'string'),
      'a list of names',
    ],
  },
};

export function resolveSettings(config: unknown, options: MySqlLedgerOptions): Settings {
  return {
    ...resolveShared(SIGNATURE, config, options),
    tablePrefix: options.tablePrefix ?? 'onceward_',
    nonTransactionalTables: options.nonTransactionalTables ?? [],
  };
}

/** MySQL's time-outs are whole seconds. */
export function inSeconds(ms: number): number {
  return Math.ceil(ms / 1000);
}
