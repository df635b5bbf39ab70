import { ConflictException, Injectable, NotFoundException } from '@nestjs/common';
import { mayUseSchema, type CallerContext } from '../platform/context/caller-context.js';
import { Database } from '../platform/database/database.js';
import { changesOf } from '../platform/events/changes.js';
import { WriteEvents } from '../platform/events/write-events.js';
import type { PageWindow } from '../platform/paging/paging.js';
import { tenantLock } from '../tenants/tenant-lock.js';
import { MediaUses } from './media-uses.js';
import type { MediaDto, MediaPageDto, UpdateMediaDto } from './media.dto.js';
import { MediaRepository, type MediaRecord } from './records/media.repository.js';
import { OrphansRepository } from './records/orphans.repository.js';

const EDITABLE = ['filename', 'alt_text', 'public'] as const;

export const fileNotFound = (): Error => new NotFoundException('file not found');

@Injectable()
export class MediaService {
  constructor(
    private readonly database: Database,
    private readonly media: MediaRepository,
    private readonly orphans: OrphansRepository,
    private readonly uses: MediaUses,
    private readonly events: WriteEvents,
  ) {}

  list({ tenantId }: CallerContext, search: string, window: PageWindow): Promise<MediaPageDto> {
    return this.media.page(tenantId, search, window);
  }

  async get({ tenantId }: CallerContext, id: string): Promise<MediaDto> {
    const found = await this.media.find(id);
    if (found?.tenantId !== tenantId) throw fileNotFound();
    return found.file;
  }

  update(context: CallerContext, id: string, change: UpdateMediaDto): Promise<MediaDto> {
    return this.database.transaction(async () => {
      const before = await this.lock(context, id);
      const file = await this.media.update(context.tenantId, {
        ...(before as MediaRecord),
        filename: change.filename ?? before.filename,
        alt_text: change.alt_text === null ? '' : (change.alt_text ?? before.alt_text),
        public: change.public ?? before.public,
      });
      const subject = {
        ids: [id],
        names: [file.filename],
        changes: changesOf(EDITABLE, before, file),
      };
      await this.events.emit({ action: 'media.update', actor: context, ...subject, before, file });
      return file;
    });
  }

  /** The bytes go only after the commit, so a rollback loses nothing. */
  delete(context: CallerContext, id: string): Promise<void> {
    return this.database.transaction(async () => {
      const file = await this.lock(context, id);
      await this.assertUnused(context, id);
      await this.media.delete(id);
      await this.orphans.add([id], 'condemned', Date.now());
      const subject = { ids: [id], names: [file.filename] };
      await this.events.emit({ action: 'media.delete', actor: context, ...subject, file });
    });
  }

  private async lock({ tenantId }: CallerContext, id: string): Promise<MediaDto> {
    await this.database.lock(tenantLock(tenantId), 'shared');
    const file = await this.media.lock(tenantId, id);
    if (!file) throw fileNotFound();
    return file;
  }

  private async assertUnused(context: CallerContext, id: string): Promise<void> {
    const use = await this.uses.anyOf(context.tenantId, id);
    if (!use) return;
    const usedBy = (entry: string): string => `the file is used by ${entry}; remove it there first`;
    if (!mayUseSchema(context, use.type)) throw new ConflictException(usedBy('an entry'));
    const error = usedBy(`${use.type} ${use.entryId}`);
    throw new ConflictException({ error, schema_name: use.type, entry_id: use.entryId });
  }
}
