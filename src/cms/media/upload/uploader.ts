import { Injectable, ServiceUnavailableException } from '@nestjs/common';
import type { CallerContext } from '../../platform/context/caller-context.js';
import { Database } from '../../platform/database/database.js';
import { newId, now } from '../../platform/database/tables.js';
import { WriteEvents } from '../../platform/events/write-events.js';
import { tenantLock } from '../../tenants/tenant-lock.js';
import { Images } from '../images/images.js';
import { assertMayPublishFile } from '../media-routes.js';
import type { MediaDto } from '../media.dto.js';
import { assertMayBePublic, Redactions } from '../positions/redactions.js';
import { MediaRepository, type NewFile } from '../records/media.repository.js';
import { OrphansRepository } from '../records/orphans.repository.js';
import { MediaStorage } from '../storage/media-storage.js';
import { GRACE_MS, Sweeper } from '../storage/sweeper.js';
import type { UploadedFile } from './form-values.js';

/**
 * Stores an upload in an order that any crash may interrupt: a note for the sweep, then the bytes,
 * and then one transaction that turns the note into records.
 */
@Injectable()
export class Uploader {
  constructor(
    private readonly database: Database,
    private readonly media: MediaRepository,
    private readonly orphans: OrphansRepository,
    private readonly storage: MediaStorage,
    private readonly redactions: Redactions,
    private readonly images: Images,
    private readonly sweeper: Sweeper,
    private readonly events: WriteEvents,
  ) {}

  async upload(context: CallerContext, files: UploadedFile[]): Promise<MediaDto[]> {
    if (files.some(({ isPublic }) => isPublic))
      assertMayPublishFile(context, { createdBy: context.userId });
    const paths = new Map<NewFile, string>();
    for (const file of files) paths.set(await this.recordOf(context, file), file.path);
    const records = [...paths.keys()];
    const ids = records.map(({ id }) => id);

    await this.database.detached(() => this.orphans.add(ids, 'uploading', Date.now() + GRACE_MS));
    // It holds nothing until its first write, which comes after the bytes.
    return this.database.transaction(async () => {
      this.abandonUnlessCommitted(ids);
      for (const [{ id }, path] of paths) await this.storage.put(path, id);
      return this.insert(context, records);
    });
  }

  private async insert(context: CallerContext, records: NewFile[]): Promise<MediaDto[]> {
    await this.database.lock(tenantLock(context.tenantId), 'shared');
    if (!(await this.orphans.adopt(records.map(({ id }) => id)))) {
      throw new ServiceUnavailableException('the upload took too long to store; send it again');
    }
    const files = await this.media.insert(context, records);
    for (const file of files) {
      const subject = { ids: [file.id], names: [file.filename] };
      await this.events.emit({ action: 'media.create', actor: context, ...subject, file });
    }
    return files;
  }

  /** It only spares the bytes their wait for the sweep, so it may fail. */
  private abandonUnlessCommitted(ids: string[]): void {
    let committed = false;
    this.database.afterCommit(() => void (committed = true));
    const abandon = async (): Promise<void> => {
      if (committed) return;
      await this.database.detached(() => this.orphans.abandon(ids));
      this.sweeper.wake();
    };
    this.database
      .transactionEnd()
      ?.then(abandon)
      .catch(() => undefined);
  }

  private async recordOf({ tenantId }: CallerContext, file: UploadedFile): Promise<NewFile> {
    const { filename, size, sha256, altText, isPublic, createdAt = now() } = file;
    const kind = await this.images.kindOf(tenantId, file.path, filename);
    const redaction = isPublic ? await this.redactions.ofUpload(tenantId, file.path) : undefined;
    if (redaction) assertMayBePublic(filename, redaction);
    const notes = {
      alt_text: altText,
      public: isPublic,
      redaction: redaction ? JSON.stringify(redaction) : null,
    };
    return { id: newId(), filename, size, sha256, ...kind, ...notes, created_at: createdAt };
  }
}
