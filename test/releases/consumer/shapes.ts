// Sets each released type beside today's. What a host makes must still be taken, and what it is
// given must still be what it expects.
import type * as Now from '@onceward/nestjs';
import type * as NowTesting from '@onceward/nestjs/testing';
import type * as Then from '../1c408bc/types/index.js';
import type * as ThenTesting from '../1c408bc/types/testing/index.js';

type Fits<Given extends Wanted, Wanted> = Given;
/** An optional member may vanish without any value ceasing to fit, so names are compared too. */
type Taken<Old extends New & Record<Exclude<keyof Old, keyof New>, never>, New> = Old;
type Public<T> = Pick<T, keyof T>;

export type MadeByHosts = [
  Taken<Then.IdempotencyOptions, Now.IdempotencyOptions>,
  Taken<Then.IdempotentOptions, Now.IdempotentOptions>,
  Taken<Then.IdempotencySettings, Now.IdempotencySettings>,
  Taken<Then.LiveSettings, Now.LiveSettings>,
  Taken<Then.IdempotencyStore, Now.IdempotencyStore>,
  Taken<Then.ReceiptLedger, Now.ReceiptLedger>,
  Taken<Then.Caller, Now.Caller>,
  Taken<ThenTesting.StoreContractOptions, NowTesting.StoreContractOptions>,
  Taken<ThenTesting.LedgerContractOptions, NowTesting.LedgerContractOptions>,
  Fits<Then.RefusalCode, Now.RefusalCode>,
];

export type GivenToHosts = [
  Fits<Now.IdempotencyStore, Then.IdempotencyStore>,
  Fits<Now.ReceiptLedger, Then.ReceiptLedger>,
  Fits<Now.IdempotencyRedis, Then.IdempotencyRedis>,
  Fits<Now.IdempotencyAuditEvent, Then.IdempotencyAuditEvent>,
  Fits<Now.IdempotencyException, Then.IdempotencyException>,
  Fits<Public<Now.IdempotencyHealthIndicator>, Public<Then.IdempotencyHealthIndicator>>,
  // Hosts are told to expect new types of event, and new settings.
  Fits<Extract<Now.IdempotencyEvent, Pick<Then.IdempotencyEvent, 'type'>>, Then.IdempotencyEvent>,
  Fits<Omit<Now.SettingDescription, 'option'>, Omit<Then.SettingDescription, 'option'>>,
];
