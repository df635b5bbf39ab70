import type { NewWork } from '../../ports/work-table.js';
import type { SqlRunner } from '../sql/sql-outbox-table.js';
import { SqlWorkTable } from '../sql/sql-work-table.js';

/** Defers a call of one of the schema's functions. Gives nothing where the write needs its result now. */
export type DeferCall = (name: string, parameters: unknown[]) => Promise<true> | undefined;

/** Unfinished work on PostgreSQL, where the writes of each step go through the schema's functions. */
export class PgWorkTable extends SqlWorkTable {
  constructor(
    runner: SqlRunner,
    name: string,
    private readonly call: DeferCall,
  ) {
    super(runner, name);
  }

  override async add(work: NewWork, owner: string, ttlMs: number): Promise<void> {
    const { id, topic, tenantId, body } = work;
    await (this.call('add_work', [id, owner, topic, tenantId, body, ttlMs]) ??
      super.add(work, owner, ttlMs));
  }

  override hold(id: string, owner?: string, attempts?: number): Promise<boolean> {
    return this.call('hold_work', [id, owner, attempts]) ?? super.hold(id, owner, attempts);
  }

  override remove(id: string, owner?: string): Promise<boolean> {
    return this.call('remove_work', [id, owner]) ?? super.remove(id, owner);
  }
}
