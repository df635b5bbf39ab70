import { Global, Module } from '@nestjs/common';
import { MediaLibrary } from '../../entries/media/media-library.js';
import { MediaRepository } from './media.repository.js';

/** It runs without the `media` feature too: entries go on naming the files that there are. */
@Global()
@Module({
  providers: [MediaRepository, { provide: MediaLibrary, useExisting: MediaRepository }],
  exports: [MediaRepository, MediaLibrary],
})
export class MediaRecordsModule {}
