import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { SigningModule } from '../platform/secrets/signing.module.js';
import { BatchController } from './batch/batch.controller.js';
import { BatchService } from './batch/batch.service.js';
import { BinService } from './deleting/bin.service.js';
import { DeletionAccess } from './deleting/deletion-access.js';
import { DeletionController } from './deleting/deletion.controller.js';
import { DeletionRepository } from './deleting/deletion.repository.js';
import { EntryDeleter } from './deleting/entry-deleter.js';
import { EntryUndeleter } from './deleting/entry-undeleter.js';
import { DraftWriter } from './drafts/draft-writer.js';
import { DraftRepository } from './drafts/draft.repository.js';
import { DraftsController } from './drafts/drafts.controller.js';
import { DraftsService } from './drafts/drafts.service.js';
import { Publisher } from './drafts/publisher.js';
import { Scheduler } from './drafts/scheduler.js';
import { EntryHooks } from './hooks/entry-hooks.js';
import { HookRunner } from './hooks/hook-runner.js';
import { EntryIndex } from './indexing/entry-index.js';
import { IndexBacklog } from './indexing/index-backlog.js';
import { TranslationDeleter } from './locales/translation-deleter.js';
import { TranslationMigrator } from './locales/translation-migrator.js';
import { PrivateFiles } from './media/private-files.js';
import { EntryPresenter } from './reading/entry-presenter.js';
import { EntryReader } from './reading/entry-reader.js';
import { EntryReadsController } from './reading/entry-reads.controller.js';
import { HiddenIds } from './reading/hidden-ids.js';
import { Populator } from './reading/populator.js';
import { Previews } from './reading/previews.js';
import { ReadBudget } from './reading/read-budget.js';
import { Reads } from './reading/reading.js';
import { RelationsController } from './relations/relations.controller.js';
import { RelationsService } from './relations/relations.service.js';
import { ValueReferences } from './relations/value-references.js';
import { RevisionRepository } from './revisions/revision.repository.js';
import { RevisionsController } from './revisions/revisions.controller.js';
import { RevisionsService } from './revisions/revisions.service.js';
import { EntrySearch } from './search/entry-search.js';
import { RelatedEntries } from './search/related-entries.js';
import { SingleController } from './single/single.controller.js';
import { SingleService } from './single/single.service.js';
import { EntryRepository } from './storage/entry.repository.js';
import { LinkRepository } from './storage/link.repository.js';
import { ValueIndex } from './storage/value-index.js';
import { DraftChecker } from './type-changes/draft-checker.js';
import { EntryMigrator } from './type-changes/entry-migrator.js';
import { EntryRewrites } from './type-changes/entry-rewrites.js';
import { FieldRenamer } from './type-changes/field-renamer.js';
import { IndexMigrator } from './type-changes/index-migrator.js';
import { StoredObjects } from './type-changes/stored-objects.js';
import { EntryAnnouncer } from './writing/entry-announcer.js';
import { EntryCreator } from './writing/entry-creator.js';
import { EntryUpdater } from './writing/entry-updater.js';
import { EntryValidator } from './writing/entry-validator.js';
import { EntryWritesController } from './writing/entry-writes.controller.js';
import { Slugs } from './writing/slugs.js';

@Module({
  imports: [SigningModule, CatalogModule],
  controllers: [
    SingleController,
    EntryReadsController,
    EntryWritesController,
    BatchController,
    DeletionController,
    DraftsController,
    RelationsController,
    RevisionsController,
  ],
  providers: [
    EntryReader,
    EntryPresenter,
    HiddenIds,
    Populator,
    Previews,
    Reads,
    ReadBudget,
    EntryAnnouncer,
    EntryHooks,
    HookRunner,
    EntryCreator,
    EntryUpdater,
    EntryDeleter,
    EntryUndeleter,
    TranslationDeleter,
    TranslationMigrator,
    BinService,
    BatchService,
    DraftsService,
    DraftRepository,
    DraftWriter,
    Publisher,
    Scheduler,
    EntryValidator,
    ValueReferences,
    Slugs,
    SingleService,
    PrivateFiles,
    RelationsService,
    RevisionsService,
    DraftChecker,
    EntryMigrator,
    EntryRewrites,
    FieldRenamer,
    StoredObjects,
    EntryRepository,
    EntrySearch,
    EntryIndex,
    IndexBacklog,
    IndexMigrator,
    LinkRepository,
    DeletionRepository,
    DeletionAccess,
    RelatedEntries,
    RevisionRepository,
    ValueIndex,
  ],
  exports: [
    DraftsService,
    EntryIndex,
    EntryRewrites,
    EntryMigrator,
    EntryRepository,
    EntryReader,
    EntryCreator,
    EntryUpdater,
    EntryDeleter,
    BatchService,
    HookRunner,
    EntryHooks,
  ],
})
export class EntriesModule {}
