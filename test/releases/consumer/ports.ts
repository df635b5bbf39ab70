// A host's own store and ledger, with just the members that the release asked for.
import {
  IdempotencyStore,
  ReceiptLedger,
  type Claim,
  type ClaimRequest,
  type Completion,
  type KeyCounts,
  type KeyPage,
  type KeyRecord,
  type KeySelector,
  type ListQuery,
  type Receipt,
  type RequestDigest,
  type ScopedKey,
} from '@onceward/nestjs';
import { describeLedgerContract, describeStoreContract } from '@onceward/nestjs/testing';

declare function call<T>(...args: unknown[]): Promise<T>;

export class OwnStore extends IdempotencyStore {
  readonly info = { backend: 'own', shared: true, reason: 'given', degraded: false };
  claim = (id: ScopedKey, bid: ClaimRequest) => call<Claim>(id, bid);
  renew = (id: ScopedKey, owner: string, ttlMs: number) => call<boolean>(id, owner, ttlMs);
  finish = (id: ScopedKey, completion: Completion) => call<boolean>(id, completion);
  release = (id: ScopedKey, owner: string) => call<boolean>(id, owner);
  peek = (id: ScopedKey) => call<RequestDigest | undefined>(id);
  countReplay = (id: ScopedKey) => call<void>(id);
  list = (query: ListQuery) => call<KeyPage>(query);
  count = (tenantId: string) => call<KeyCounts>(tenantId);
  find = (selector: KeySelector) => call<KeyRecord[]>(selector);
  delete = (selector: KeySelector) => call<void>(selector);
  deleteTenant = (tenantId: string) => call<void>(tenantId);
  ping = () => call<void>();
  close = () => call<void>();
}

export class OwnLedger implements ReceiptLedger {
  transaction = <T>(work: () => Promise<T>) => call<T>(work);
  insert = (receipt: Receipt) => call<boolean>(receipt);
  find = (selector: KeySelector) => call<Receipt[]>(selector);
  delete = (selector: KeySelector) => call<void>(selector);
  purge = (limit: number) => call<number>(limit);
  isLockTimeout = (error: unknown) => error instanceof RangeError;
}

describeStoreContract('OwnStore', { createStore: async () => new OwnStore() });
describeLedgerContract('OwnLedger', {
  createLedger: () => new OwnLedger(),
  createTenant: async () => 'tenant',
  it: (name, body) => [name, body()],
});
