export type { ContractRunner } from './contract-runner.js';
export { describeStoreContract, type StoreContractOptions } from './store-contract.js';
