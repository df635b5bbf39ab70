import { HttpException, Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { Catalog } from '../../content-types/catalog/catalog.js';
import { STATUS, type ContentType } from '../../content-types/content-type.model.js';
import { isLocalized } from '../../content-types/locales/localized-types.js';
import { DraftsService } from '../../entries/drafts/drafts.service.js';
import { EntryIndex } from '../../entries/indexing/entry-index.js';
import { inGroupsOf } from '../../entries/storage/batches.js';
import { toEntry } from '../../entries/storage/entry.tables.js';
import { EntryUpdater } from '../../entries/writing/entry-updater.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { reasonOf } from '../../platform/errors/error.filter.js';
import type { Document, Version } from './documents.js';
import type { Shape } from './plan.js';
import type { Values } from './values.js';

/** A server's writers wait for each of these transactions on SQLite, so they are short. */
const STUBS_PER_COMMIT = 500;
const ENTRIES_PER_COMMIT = 25;

export interface Counts {
  entries: number;
  published: number;
  translations: number;
}

/**
 * Entries point to each other in circles, so each is first an empty, unpublished stub at version 1.
 * Filling one raises its version, which is how a later run knows what is left to do.
 */
@Injectable()
export class EntryImporter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly index: EntryIndex,
    private readonly updater: EntryUpdater,
    private readonly drafts: DraftsService,
  ) {}

  async addStubs(context: CallerContext, { name }: Shape, documents: Document[]): Promise<void> {
    for (const some of inGroupsOf(STUBS_PER_COMMIT, documents)) {
      await this.database.transaction(async () => {
        const type = await this.catalog.hold(context, name);
        const rows = some.map(({ id, createdAt }) => ({
          id,
          type_id: type.id,
          state: 'draft' as const,
          created_by: context.userId,
          created_at: createdAt,
          updated_at: createdAt,
          data: '{}',
        }));
        const added = await this.database.query
          .insertInto('entries')
          .values(rows)
          .onConflict((conflict) => conflict.column('id').doNothing())
          .returningAll()
          .execute();
        await this.index.put(type, added.map(toEntry));
      });
    }
  }

  /** Yields after each commit how many documents that covered. One that is refused stays a stub. */
  async *fill(
    context: CallerContext,
    shape: Shape,
    documents: Document[],
    values: Values,
    report: (problem: string) => void,
  ): AsyncGenerator<number> {
    for (const some of inGroupsOf(ENTRIES_PER_COMMIT, documents)) {
      await this.database.transaction(async () => {
        const type = await this.catalog.hold(context, shape.name);
        const stubs = await this.database.query
          .selectFrom('entries')
          .select('id')
          .where('id', 'in', idsOf(some))
          .where('version', '=', 1)
          .orderBy('id')
          .forNoKeyUpdate()
          .execute();
        for (const document of some.filter(({ id }) => idsOf(stubs).includes(id))) {
          const fillOne = (): Promise<void> => this.fillOne(context, type, shape, document, values);
          await this.database.transaction(fillOne).catch((error: unknown) => {
            if (!(error instanceof HttpException) || error.getStatus() >= 500) throw error;
            report(`${shape.name} ${document.documentId} is left empty: ${reasonOf(error)}`);
          });
        }
      });
      yield some.length;
    }
  }

  /** What is stored of these documents. */
  async count(documents: Document[]): Promise<Counts> {
    const counts = { entries: 0, published: 0, translations: 0 };
    for (const some of inGroupsOf(STUBS_PER_COMMIT, documents)) {
      const rows = await this.database.query
        .selectFrom('entries')
        .select(['state', 'translations'])
        .where('id', 'in', idsOf(some))
        .where('version', '>', 1)
        .execute();
      for (const { state, translations } of rows) {
        counts.entries++;
        if (state === 'published') counts.published++;
        counts.translations += Object.keys(JSON.parse(translations ?? '{}') as object).length;
      }
    }
    return counts;
  }

  private async fillOne(
    context: CallerContext,
    type: ContentType,
    shape: Shape,
    document: Document,
    values: Values,
  ): Promise<void> {
    const { id, source, translations } = document;
    const { query } = this.database;
    const row = query.updateTable('entries').where('id', '=', id);
    if (!type.with_draft_publish) await row.set({ state: 'published' }).execute();

    const write = async ({ row, isPublished, draft }: Version, locale?: string): Promise<void> => {
      const at = { type: type.name, id, expected: undefined, locale };
      const data = values.dataOf(shape, row, locale !== undefined);
      if (type.with_draft_publish) data[STATUS] = isPublished ? 'published' : 'draft';
      await this.updater.update(context, at, data);
      if (draft)
        await this.drafts.save(context, at, values.dataOf(shape, draft, locale !== undefined));
    };
    await write(source);
    for (const [locale, version] of isLocalized(type) ? translations : [])
      await write(version, locale);

    // The stub is no part of the entry's history.
    await query.deleteFrom('entry_revisions').where('entry_id', '=', id).execute();
    const times = { updated_at: document.updatedAt, published_at: document.publishedAt };
    await row.set({ ...times, version: sql`version + 1` }).execute();
  }
}

const idsOf = (all: { id: string }[]): string[] => all.map(({ id }) => id);
