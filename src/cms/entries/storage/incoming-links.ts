import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { Database } from '../../platform/database/database.js';

/** The entries of one type that point somewhere through one field. */
export interface Sources {
  typeName: string;
  field: string;
  ids: string[];
}

/**
 * Links as their targets see them. Only an entry that is deleted softly can point to another such,
 * so that both can be brought back.
 */
@Injectable()
export class IncomingLinks {
  constructor(private readonly database: Database) {}

  async anyPointTo(targetId: string): Promise<boolean> {
    const links = this.database.query.selectFrom('entry_links').select('entry_id');
    return (await links.where('target_id', '=', targetId).limit(1).execute()).length > 0;
  }

  /** The entries, of any type, that point to these. */
  async sourcesOf(targetIds: string[]): Promise<Sources[]> {
    const { query } = this.database;
    const sources = query
      .selectFrom('entry_links')
      .innerJoin('entries', 'entries.id', 'entry_id')
      .select(['type_id', 'field', 'entry_id'])
      .distinct()
      .where('target_id', 'in', targetIds)
      .where('state', '!=', 'deleted');
    // As one text, any number of ids costs the event loop far less than a row for each.
    const rows = await query
      .selectFrom(sources.as('source'))
      .innerJoin('content_types', 'content_types.id', 'type_id')
      .select(['name as typeName', 'field'])
      .select(sql<string>`string_agg(entry_id, ',' order by entry_id)`.as('ids'))
      .groupBy(['name', 'field'])
      .orderBy('name')
      .orderBy('field')
      .execute();
    return rows.map((row) => ({ ...row, ids: row.ids.split(',') }));
  }

  async removeTo(targetIds: string[]): Promise<void> {
    await this.database.query
      .deleteFrom('entry_links')
      .where('target_id', 'in', targetIds)
      .where(sql`(select state from entries where id = entry_id)`, '!=', 'deleted')
      .execute();
  }
}
