import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database.js';
import type { Author } from '../entry.model.js';
import { joinMembers, splitMembers, type Members } from '../json/members.js';

/** Only what differs from the entry, so that publishing undoes no change to another field. */
export interface Draft {
  values: Members;
  /** By field name. Nothing keeps these targets from being deleted. */
  links: Map<string, string[]>;
  /** Who saved it last. */
  author: Author;
  updatedAt: string;
}

@Injectable()
export class DraftRepository {
  constructor(private readonly database: Database) {}

  async find(entryId: string): Promise<Draft | undefined> {
    const row = await this.database.query
      .selectFrom('entry_drafts')
      .selectAll()
      .where('entry_id', '=', entryId)
      .executeTakeFirst();
    return (
      row && {
        values: splitMembers(row.data),
        links: new Map(Object.entries(JSON.parse(row.links) as Record<string, string[]>)),
        author: { userId: row.author_id, name: row.author },
        updatedAt: row.updated_at,
      }
    );
  }

  save(entryId: string, { values, links, author, updatedAt }: Draft): void {
    const row = {
      author_id: author.userId,
      author: author.name,
      updated_at: updatedAt,
      links: JSON.stringify(Object.fromEntries(links)),
      data: joinMembers(values),
    };
    this.database.defer(
      this.database.query
        .insertInto('entry_drafts')
        .values({ entry_id: entryId, ...row })
        .onConflict((conflict) => conflict.column('entry_id').doUpdateSet(row)),
    );
  }

  delete(entryId: string): void {
    const drafts = this.database.query.deleteFrom('entry_drafts');
    this.database.defer(drafts.where('entry_id', '=', entryId));
  }
}
