import { Injectable } from '@nestjs/common';
import { Catalog } from '../../content-types/catalog/catalog.js';
import type { ContentType } from '../../content-types/content-type.model.js';
import { LocaleRefused } from '../../content-types/locales/locale-settings.js';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { DraftWriter } from '../drafts/draft-writer.js';
import { DraftRepository } from '../drafts/draft.repository.js';
import { assertMayChangeScheduled, assertMayPublish } from '../entry-access.js';
import type { EntryAddress } from '../entry.model.js';
import { LinkRepository } from '../storage/link.repository.js';
import { EntryAnnouncer } from '../writing/entry-announcer.js';
import { EntryUpdater } from '../writing/entry-updater.js';
import { assertTranslationExists, emptying } from './translating.js';

/** Removes one translation. That is an update of its entry, so a revision keeps its text. */
@Injectable()
export class TranslationDeleter {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly links: LinkRepository,
    private readonly drafts: DraftRepository,
    private readonly draftWriter: DraftWriter,
    private readonly updater: EntryUpdater,
    private readonly announcer: EntryAnnouncer,
  ) {}

  delete(context: CallerContext, at: EntryAddress): Promise<void> {
    return this.database.transaction(async () =>
      this.deleteHeld(context, await this.catalog.hold(context, at.type), at),
    );
  }

  /** For a transaction that holds the type already. */
  async deleteHeld(context: CallerContext, defined: ContentType, at: EntryAddress): Promise<void> {
    const { type, entry } = await this.updater.hold(context, defined, at, 'delete');
    if (!entry.translating) {
      const reason = `names the default locale, which is the entry itself: leave it out to delete the entry with all its translations`;
      throw new LocaleRefused('not_allowed', reason);
    }
    assertTranslationExists(entry);
    assertMayChangeScheduled(context, type, entry);
    if (entry.status === 'published') {
      assertMayPublish(context, type, entry, 'deleting a published translation');
    }

    const draft = await this.drafts.of(entry);
    if (draft) {
      this.draftWriter.keepRevision(context, entry, draft);
      this.drafts.delete(entry);
    }
    // A version has room for one revision, and the draft has taken this one's.
    const held = { type, entry: draft ? { ...entry, version: entry.version + 1 } : entry };
    const present = await this.links.allOf(type, entry.id);
    const { change } = await this.updater.apply(context, held, present, emptying(held, present), {
      author: context,
      removesTranslation: true,
    });
    await this.announcer.announce('entry.update', context, type, [change]);
  }
}
