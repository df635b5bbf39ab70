export { TestLedger, type TestMessage } from './test-ledger.js';
export type { ContractRunner } from './contract-runner.js';
export { describeStoreContract, type StoreContractOptions } from './store-contract.js';
export type { LedgerProbes } from './ledger-host-cases.js';
export { describeLedgerContract, type LedgerContractOptions } from './ledger-contract.js';
export { describeOutboxContract, type OutboxContractOptions } from './outbox-contract.js';
