import { before, describe, it } from 'node:test';
import { describeLedgerContract } from '@onceward/nestjs/testing';
import { DatabaseModule, ledger } from './database.js';

const { pool } = ledger;

describe('on PostgreSQL', () => {
  before(() => new DatabaseModule().onModuleInit());

  describeLedgerContract('PgLedger', {
    createLedger: () => ledger,
    probes: {
      write: (id) => pool.query('insert into customers values ($1, $2)', [id, Buffer.from(id)]),
      exists: async (id) =>
        (await pool.query('select from customers where id = $1', [id])).rowCount === 1,
    },
    describe,
    it,
  });
});
