import { Global, Module } from '@nestjs/common';
import { MediaLibrary } from '../../entries/media/media-library.js';
import { TenantCleanup } from '../../tenants/tenant-cleanup.js';
import { MediaRepository } from './media.repository.js';
import { OrphansRepository } from './orphans.repository.js';

/**
 * It runs without the `media` feature too: entries go on naming the files that there are, and a
 * deleted tenant's bytes are noted for when the sweep runs again.
 */
@Global()
@Module({
  providers: [
    MediaRepository,
    OrphansRepository,
    { provide: MediaLibrary, useExisting: MediaRepository },
  ],
  exports: [MediaRepository, OrphansRepository, MediaLibrary],
})
export class MediaRecordsModule {
  constructor(cleanup: TenantCleanup, orphans: OrphansRepository) {
    cleanup.add((tenantId) => orphans.addAllOf(tenantId));
  }
}
