import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import { Database } from '../platform/database/database.js';

declare module '../platform/database/tables.js' {
  interface Tables {
    settings: { name: string; value: string };
  }
}

/** The saved text of each setting, by name. An empty one goes back to its default. */
export type SavedValues = ReadonlyMap<string, string>;

/** Well inside the 5 s in which a saved value must reach every replica. */
const POLL_MS = 2_000;

/** The saved values, held in memory and kept in step with what other replicas save. */
@Injectable()
export class SavedSettings implements OnModuleInit, OnModuleDestroy {
  private known: SavedValues = new Map();
  private timer?: NodeJS.Timeout;

  constructor(private readonly database: Database) {}

  /** The same object for as long as nothing changes. */
  get values(): SavedValues {
    return this.known;
  }

  async onModuleInit(): Promise<void> {
    await this.reload();
    // While the database is away the last values hold, and the readiness probe reports it.
    this.timer = setInterval(() => void this.reload().catch(() => undefined), POLL_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  /** From the database, where another replica may just have saved. */
  async read(): Promise<SavedValues> {
    const rows = await this.database.query.selectFrom('settings').selectAll().execute();
    return new Map(rows.map(({ name, value }) => [name, value]));
  }

  async reload(): Promise<void> {
    const before = this.known;
    const loaded = await this.read();
    // A save that committed meanwhile is newer than these rows.
    if (this.known === before && !isDeepStrictEqual(loaded, before)) this.known = loaded;
  }

  /** An empty value clears the setting. It holds here as soon as the transaction commits. */
  async save(name: string, value: string): Promise<void> {
    const { query } = this.database;
    await query.deleteFrom('settings').where('name', '=', name).execute();
    if (value) await query.insertInto('settings').values({ name, value }).execute();

    this.database.afterCommit(() => {
      const values = new Map(this.known);
      if (value) values.set(name, value);
      else values.delete(name);
      this.known = values;
    });
  }
}
