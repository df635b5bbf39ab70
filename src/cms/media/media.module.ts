import { Module } from '@nestjs/common';
import { CatalogModule } from '../content-types/catalog/catalog.module.js';
import { BlobStore } from '../platform/blobs/blob-store.js';
import { openBlobStore } from '../platform/blobs/blob-location.js';
import { Config } from '../platform/config/config.js';
import { Database } from '../platform/database/database.js';
import { WriteEvents } from '../platform/events/write-events.js';
import { Images } from './images/images.js';
import { SizedImages } from './images/sized-images.js';
import { MediaUses } from './media-uses.js';
import { MediaController } from './media.controller.js';
import { MediaService } from './media.service.js';
import { Redactions } from './positions/redactions.js';
import { DownloadController } from './serving/download.controller.js';
import { FileSender } from './serving/file-sender.js';
import { MediaStorage } from './storage/media-storage.js';
import { Staging } from './storage/staging.js';
import { Sweeper } from './storage/sweeper.js';
import { Uploader } from './upload/uploader.js';

@Module({
  imports: [CatalogModule],
  controllers: [MediaController, DownloadController],
  providers: [
    {
      provide: BlobStore,
      inject: [Config],
      useFactory: (config: Config) => openBlobStore(config.get('MEDIA_URL')),
    },
    Staging,
    MediaStorage,
    Redactions,
    Sweeper,
    Images,
    SizedImages,
    Uploader,
    FileSender,
    MediaUses,
    MediaService,
  ],
  exports: [Staging, Uploader],
})
export class MediaModule {
  constructor(events: WriteEvents, database: Database, sweeper: Sweeper) {
    events.on(['media.delete', 'tenant.delete'], () => database.afterCommit(() => sweeper.wake()));
  }
}
