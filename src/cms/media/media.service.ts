import { ConflictException, Injectable } from '@nestjs/common';
import type { CallerContext } from '../platform/context/caller-context.js';
import { rightsOf, type Action } from '../platform/context/rights.js';
import { Database } from '../platform/database/database.js';
import { changesOf, WriteEvents } from '../platform/events/write-events.js';
import type { PageWindow } from '../platform/paging/paging.js';
import { tenantLock } from '../tenants/tenant-lock.js';
import { assertMayOnFile, assertMayPublishFile, fileNotFound } from './media-routes.js';
import { MediaUses, type Use } from './media-uses.js';
import type { MediaDto, MediaPageDto, UpdateMediaDto } from './media.dto.js';
import { assertMayBePublic, Redactions } from './positions/redactions.js';
import { MediaRepository } from './records/media.repository.js';
import type { MediaRecord, StoredFile } from './records/media.repository.js';
import { OrphansRepository } from './records/orphans.repository.js';

declare module '../platform/events/write-events.js' {
  interface Writes {
    'media.create': { file: MediaDto };
    'media.update': { before: MediaDto; file: MediaDto };
    'media.delete': { file: MediaDto };
  }
}

const EDITABLE = ['filename', 'alt_text', 'public'] as const;

@Injectable()
export class MediaService {
  constructor(
    private readonly database: Database,
    private readonly media: MediaRepository,
    private readonly orphans: OrphansRepository,
    private readonly uses: MediaUses,
    private readonly redactions: Redactions,
    private readonly events: WriteEvents,
  ) {}

  list(context: CallerContext, search: string, window: PageWindow): Promise<MediaPageDto> {
    return this.media.page(context, search, window);
  }

  async get(context: CallerContext, id: string): Promise<MediaDto> {
    return (await this.find(context, id, 'read')).file;
  }

  async update(context: CallerContext, id: string, change: UpdateMediaDto): Promise<MediaDto> {
    const stored = await this.find(context, id, 'update');
    // A record that is sent back as it was read asks for no change.
    if (change.public && !stored.file.public) {
      assertMayPublishFile(context, stored);
      assertMayBePublic(stored.file.filename, await this.redactions.ofStored(stored));
    }
    return this.database.transaction(async () => {
      const before = await this.lock(context, id);
      if (before.public || change.public) assertMayPublishFile(context, stored);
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
  async delete(context: CallerContext, id: string): Promise<void> {
    const stored = await this.find(context, id, 'delete');
    assertUnused(context, await this.uses.search(context.tenantId, id));
    return this.database.transaction(async () => {
      const file = await this.lock(context, id);
      if (file.public) assertMayPublishFile(context, stored);
      assertUnused(context, await this.uses.inMediaFields(context.tenantId, id));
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

  private async find(context: CallerContext, id: string, action: Action): Promise<StoredFile> {
    const found = await this.media.find(id);
    if (found?.tenantId !== context.tenantId) throw fileNotFound();
    assertMayOnFile(context, found, action);
    return found;
  }
}

function assertUnused(context: CallerContext, use: Use | undefined): void {
  if (!use) return;
  const { type, entryId, inBin } = use;
  const advice = inBin ? ', which is in the bin; erase that first' : '; remove it there first';
  const usedBy = (entry: string): string => `the file is used by ${entry}${advice}`;
  if (!rightsOf(context, type, 'others').isEditor) throw new ConflictException(usedBy('an entry'));
  const error = usedBy(`${type} ${entryId}`);
  throw new ConflictException({ error, schema_name: type, entry_id: entryId, in_bin: inBin });
}
