import { Injectable } from '@nestjs/common';
import { FairSemaphore } from '../../platform/admission/fair-semaphore.js';
import { Database } from '../../platform/database/database.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { MediaRepository, type StoredFile } from '../records/media.repository.js';
import { MediaStorage, SharedWork } from '../storage/media-storage.js';
import { Staging, storageFailed } from '../storage/staging.js';
import { PositionSearch } from './position-search.js';
import { CannotClean, type Patch } from './scan.js';

/** Raise it when the search finds more: stored files are then searched again, and get a new ETag. */
const FORMAT = 1;

/** How a file is served in public: with these patches or, given a refusal, not at all. */
export interface Redaction {
  readonly format: number;
  readonly patches: readonly Patch[];
  readonly refusal?: string;
}

/** Searches each file for positions once, when it is first made or served public. */
@Injectable()
export class Redactions {
  private readonly slots = new FairSemaphore({ name: 'position searches', capacity: 2 });
  private readonly searches = new SharedWork<Redaction>();

  constructor(
    private readonly database: Database,
    private readonly media: MediaRepository,
    private readonly storage: MediaStorage,
    private readonly staging: Staging,
  ) {}

  ofUpload(tenantId: string, path: string): Promise<Redaction> {
    return this.slots.run(tenantId, () => this.search(path));
  }

  async ofStored({ tenantId, file, redaction }: StoredFile): Promise<Redaction> {
    const known = redaction === null ? undefined : (JSON.parse(redaction) as Redaction);
    if (known?.format === FORMAT) return known;
    const searchAndSave = async (): Promise<Redaction> => {
      const found = await this.slots.run(tenantId, () =>
        this.storage.withLocalCopy(file.id, (path) => this.search(path)),
      );
      await this.media.saveRedaction(file.id, JSON.stringify(found));
      return found;
    };
    return this.searches.run(file.id, () => this.database.detached(searchAndSave));
  }

  private async search(path: string): Promise<Redaction> {
    try {
      return { format: FORMAT, patches: await new PositionSearch(this.staging).inFile(path) };
    } catch (error) {
      if (!(error instanceof CannotClean)) return storageFailed(error);
      return { format: FORMAT, patches: [], refusal: error.message };
    }
  }
}

export function assertMayBePublic(filename: string, { refusal }: Redaction): void {
  if (!refusal) return;
  throw ValidationFailed.of('public', 'invalid_value', `${filename} can't be public: ${refusal}`);
}
