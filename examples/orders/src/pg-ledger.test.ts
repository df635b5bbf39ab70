import { after, before, describe, it } from 'node:test';
import { describeLedgerContract } from '@onceward/nestjs/testing';
import { Database } from './database.js';
import { PgLedger } from './pg-ledger.js';

describe('on PostgreSQL', () => {
  const database = new Database();
  before(() => database.onModuleInit());
  after(() => database.onApplicationShutdown());

  describeLedgerContract('PgLedger', { createLedger: () => new PgLedger(database), describe, it });
});
