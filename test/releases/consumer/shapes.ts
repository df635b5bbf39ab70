// Sets each released type beside today's. What a host makes must still be taken, and what it is
// given must still be what it expects.
import type * as Now from '@onceward/nestjs';
import type * as NowTesting from '@onceward/nestjs/testing';
import type * as Then from '@released/index';
import type * as ThenTesting from '@released/testing/index';
import type { Fits, Public, Taken } from './fits.js';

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
