import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { BatchLocks } from './batch/batch-locks.js';
import { BatchRunner } from './batch/batch-runner.js';
import { BatchController } from './batch/batch.controller.js';
import { BinService } from './deleting/bin.service.js';
import { DeletionChanges } from './deleting/deletion-changes.js';
import { DeletionController } from './deleting/deletion.controller.js';
import { DeletionRepository } from './deleting/deletion.repository.js';
import { EntryDeleter } from './deleting/entry-deleter.js';
import { EntryUndeleter } from './deleting/entry-undeleter.js';
import { DraftReader } from './drafts/draft-reader.js';
import { DraftWriter } from './drafts/draft-writer.js';
import { DraftRepository } from './drafts/draft.repository.js';
import { DraftsController } from './drafts/drafts.controller.js';
import { Publisher } from './drafts/publisher.js';
import { Scheduler } from './drafts/scheduler.js';
import { EntryIndex } from './indexing/entry-index.js';
import { IndexBacklog } from './indexing/index-backlog.js';
import { MediaFields } from './media/media-fields.js';
import { EntryPresenter } from './reading/entry-presenter.js';
import { EntryReader } from './reading/entry-reader.js';
import { EntryReadsController } from './reading/entry-reads.controller.js';
import { ReadBudget } from './reading/read-budget.js';
import { RelationsController } from './relations/relations.controller.js';
import { RelationsService } from './relations/relations.service.js';
import { RevisionsController } from './revisions/revisions.controller.js';
import { RevisionsService } from './revisions/revisions.service.js';
import { EntrySearch } from './search/entry-search.js';
import { EntryRepository } from './storage/entry.repository.js';
import { LinkRepository } from './storage/link.repository.js';
import { RelatedEntries } from './storage/related-entries.js';
import { RevisionRepository } from './revisions/revision.repository.js';
import { ValueIndex } from './storage/value-index.js';
import { EntryMigrator } from './type-changes/entry-migrator.js';
import { EntryRewrites } from './type-changes/entry-rewrites.js';
import { FieldRenamer } from './type-changes/field-renamer.js';
import { IndexMigrator } from './type-changes/index-migrator.js';
import { StoredObjects } from './type-changes/stored-objects.js';
import { EntryAnnouncer } from './writing/entry-announcer.js';
import { EntryCreator } from './writing/entry-creator.js';
import { EntryLocks } from './writing/entry-locks.js';
import { EntryUpdater } from './writing/entry-updater.js';
import { EntryWritesController } from './writing/entry-writes.controller.js';
import { LinkTargets } from './writing/link-targets.js';

@Module({
  imports: [CatalogModule],
  controllers: [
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
    ReadBudget,
    EntryAnnouncer,
    EntryCreator,
    EntryUpdater,
    EntryDeleter,
    EntryUndeleter,
    EntryLocks,
    DeletionChanges,
    BinService,
    BatchRunner,
    BatchLocks,
    DraftReader,
    DraftWriter,
    DraftRepository,
    Publisher,
    Scheduler,
    LinkTargets,
    MediaFields,
    RelationsService,
    RevisionsService,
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
    RelatedEntries,
    RevisionRepository,
    ValueIndex,
  ],
  exports: [EntryMigrator, EntryRepository],
})
export class EntriesModule {}
