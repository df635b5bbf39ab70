import { type LedgerCases } from './ledger-probe.js';
/** The application's own way to the database, for the contract to try inside transactions. */
export interface LedgerProbes {
  /** Inserts a row whose unique key is this UUID, as a route would: through its repository, say. */
  write(id: string): PromiseLike<unknown>;
  /** Whether there is such a row, read in the same way. */
  exists(id: string): PromiseLike<boolean>;
}
export declare function hostCases(host: LedgerProbes): LedgerCases;
