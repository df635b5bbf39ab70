import type { MemoryDatabase, Tables } from '../../src/idempotency/testing/memory-database.js';
import { MemoryOutboxTable as Table } from '../../src/idempotency/testing/memory-outbox-table.js';
import { MemoryWorkTable } from '../../src/idempotency/testing/memory-work-table.js';

/** `TestLedger`'s table with its rows in view, on the global clock and with no transactions. */
export class MemoryOutboxTable extends Table {
  readonly work: MemoryWorkTable;

  constructor(private readonly tables: Tables = { receipts: [], messages: [], dead: [] }) {
    const run = async (query) => query(tables);
    const database: MemoryDatabase = { now: () => Date.now(), read: run, write: run };
    super(database);
    this.work = new MemoryWorkTable(database);
  }

  get rows() {
    return this.tables.messages;
  }

  get dead() {
    return this.tables.dead;
  }
}
