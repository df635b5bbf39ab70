import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import type { ContentType } from '../content-types/content-type.model.js';
import { storedType } from '../content-types/locales/localized-types.js';
import { mayHoldReferences } from '../entries/relations/value-references.js';
import { digestOf } from '../entries/storage/value-index.js';
import { Database } from '../platform/database/database.js';

export interface Use {
  readonly type: string;
  readonly entryId: string;
  readonly inBin: boolean;
}

/** Finds an entry that uses a file. */
@Injectable()
export class MediaUses {
  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
  ) {}

  /**
   * Looks for the file's id anywhere in the tenant's entries and drafts, the bin included. Files are
   * seldom deleted, so this reads every entry and writes keep no index of links. Call it before
   * taking locks: a link that is written meanwhile is as one written after the delete.
   */
  search(tenantId: string, fileId: string): Promise<Use | undefined> {
    return this.database.scan(async () => {
      for (const type of await this.types.list(tenantId)) {
        // Drafts come first, since publishing moves a link from the draft to the entry.
        const use =
          (await this.inText(type, 'entry_drafts', fileId)) ??
          (await this.inText(type, 'entries', fileId));
        if (use) return use;
      }
      return undefined;
    });
  }

  /** The quick check under the file's lock, so that a `media` field never names a deleted file. */
  async inMediaFields(tenantId: string, fileId: string): Promise<Use | undefined> {
    for (const type of await this.types.list(tenantId)) {
      if (!type.fields.some(mayHoldReferences)) continue;
      const use =
        (await this.inText(type, 'entry_drafts', fileId)) ?? (await this.inIndex(type, fileId));
      if (use) return use;
    }
    return undefined;
  }

  private async inIndex(type: ContentType, fileId: string): Promise<Use | undefined> {
    const digests = storedType(type)
      .fields.filter(mayHoldReferences)
      .map((field) => digestOf(type, field, `"${fileId}"`));
    const values = this.database.query.selectFrom('entry_values').select('entry_id').limit(1);
    const row = await values.where('digest', 'in', digests).executeTakeFirst();
    return row && { type: type.name, entryId: row.entry_id, inBin: false };
  }

  private async inText(
    type: ContentType,
    table: 'entries' | 'entry_drafts',
    fileId: string,
  ): Promise<Use | undefined> {
    const row = await this.database.query
      .selectFrom('entries')
      .$if(table === 'entry_drafts', (entries) =>
        entries.innerJoin('entry_drafts', 'entry_drafts.entry_id', 'entries.id'),
      )
      .select(['entries.id', 'entries.state'])
      .where('type_id', '=', type.id)
      .where(sql<boolean>`lower(${sql.ref(`${table}.data`)}) like ${`%${fileId}%`}`)
      .limit(1)
      .executeTakeFirst();
    return row && { type: type.name, entryId: row.id, inBin: row.state === 'deleted' };
  }
}
