import { Injectable } from '@nestjs/common';
import type { SelectQueryBuilder } from 'kysely';
import type { RelationField } from '../../content-types/content-type.model.js';
import { Database } from '../../platform/database/database.js';
import type { Tables } from '../../platform/database/tables.js';
import type { PageWindow } from '../../platform/paging/paging.js';
import type { Entry, Status } from '../entry.model.js';
import { toEntry } from './entry.tables.js';
import type { EntryIds } from './link.repository.js';

/** One field of some entries, as far as a caller may see. */
export interface Reach {
  entryIds: string[];
  field: RelationField;
  states: readonly Status[];
}

export interface SizedLink {
  entry_id: string;
  target_id: string;
  /** The size of the target's data. */
  bytes: number;
}

/** Reads the entries at the far end of links. */
@Injectable()
export class RelatedEntries {
  constructor(private readonly database: Database) {}

  async page(reach: Reach, { limit, offset }: PageWindow): Promise<Entry[]> {
    const select = this.reached(reach).selectAll('entries').orderBy('position');
    return (await select.limit(limit).offset(offset).execute()).map(toEntry);
  }

  /** The links in order, without reading their targets' data. */
  links(reach: Reach): Promise<SizedLink[]> {
    return this.reached(reach)
      .select([
        'entry_id',
        'target_id',
        (row) => row.fn<number>('octet_length', ['data']).as('bytes'),
      ])
      .orderBy('position')
      .execute();
  }

  /** Each target once, however many links lead to it. */
  async targets(reach: Reach): Promise<Entry[]> {
    const select = this.database.query.selectFrom('entries').selectAll();
    return (await select.where('id', 'in', this.targetIds(reach)).execute()).map(toEntry);
  }

  targetIds(reach: Reach): EntryIds {
    return this.reached(reach).select('entries.id');
  }

  private reached({
    entryIds,
    field,
    states,
  }: Reach): SelectQueryBuilder<Tables, 'entry_links' | 'entries', object> {
    return this.database.query
      .selectFrom('entry_links')
      .innerJoin('entries', 'entries.id', 'target_id')
      .where('entry_id', 'in', entryIds)
      .where('field', '=', field.name)
      .where('state', 'in', states);
  }
}
