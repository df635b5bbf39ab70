export type { ContractRunner } from './contract-runner.js';
export { describeStoreContract, type StoreContractOptions } from './store-contract.js';
export { describeLedgerContract, type LedgerContractOptions } from './ledger-contract.js';
export { describeOutboxContract, type OutboxContractOptions } from './outbox-contract.js';
