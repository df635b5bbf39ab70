import { Injectable } from '@nestjs/common';
import { ContentTypeRepository } from '../content-types/catalog/content-type.repository.js';
import { isMedia, type ContentType } from '../content-types/content-type.model.js';
import { digestOf } from '../entries/storage/value-index.js';
import { Database } from '../platform/database/database.js';

export interface Use {
  readonly type: string;
  readonly entryId: string;
}

/** Finds an entry whose `media` field names a file, in its values or in its draft. */
@Injectable()
export class MediaUses {
  constructor(
    private readonly database: Database,
    private readonly types: ContentTypeRepository,
  ) {}

  async anyOf(tenantId: string, fileId: string): Promise<Use | undefined> {
    for (const type of await this.types.list(tenantId)) {
      if (!type.fields.some(isMedia)) continue;
      const entryId = (await this.inValues(type, fileId)) ?? (await this.inDrafts(type, fileId));
      if (entryId) return { type: type.name, entryId };
    }
    return undefined;
  }

  private async inValues(type: ContentType, fileId: string): Promise<string | undefined> {
    const digests = type.fields
      .filter(isMedia)
      .map((field) => digestOf(type, field, `"${fileId}"`));
    const values = this.database.query.selectFrom('entry_values').select('entry_id').limit(1);
    return (await values.where('digest', 'in', digests).executeTakeFirst())?.entry_id;
  }

  private async inDrafts(type: ContentType, fileId: string): Promise<string | undefined> {
    // Drafts are few, and have no index. Their JSON is as `JSON.stringify` spells it.
    const patterns = type.fields.filter(isMedia).map(({ name }) => `%"${name}":"${fileId}"%`);
    const draft = await this.database.query
      .selectFrom('entry_drafts')
      .innerJoin('entries', 'entries.id', 'entry_drafts.entry_id')
      .select('entry_id')
      .where('type_id', '=', type.id)
      .where('state', '<>', 'deleted')
      .where((row) => row.or(patterns.map((pattern) => row('entry_drafts.data', 'like', pattern))))
      .limit(1)
      .executeTakeFirst();
    return draft?.entry_id;
  }
}
