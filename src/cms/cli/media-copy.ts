import { constants, existsSync, renameSync, rmSync } from 'node:fs';
import { copyFile, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { blobKeyOf } from '../media/storage/media-storage.js';
import { FolderStore } from '../platform/blobs/folder-store.js';

/** A copy of a media folder's originals, which gets its name once it is whole. Sizes are made anew. */
export class MediaCopy {
  private readonly partial: string;
  private readonly store: FolderStore;
  private readonly copied = new Set<string>();

  constructor(
    private readonly source: string,
    readonly target: string,
  ) {
    this.partial = `${target}.${process.pid}.partial`;
    this.store = new FolderStore(this.partial);
  }

  /** Makes it hold these files and no others. Gives the ids of those that have no bytes. */
  async hold(ids: readonly string[]): Promise<string[]> {
    const wanted = new Set(ids);
    for (const id of this.copied) {
      if (!wanted.has(id) && this.copied.delete(id)) await this.store.remove(blobKeyOf(id));
    }
    for (const id of ids) if (!this.copied.has(id)) await this.add(id);
    return ids.filter((id) => !this.copied.has(id));
  }

  /** Gives the number of files. Without any, there is no folder. */
  finish(): number {
    if (this.copied.size > 0) renameSync(this.partial, this.target);
    return this.copied.size;
  }

  discard(): void {
    rmSync(this.partial, { recursive: true, force: true });
  }

  private async add(id: string): Promise<void> {
    const [original, staged] = [join(this.source, blobKeyOf(id)), join(this.partial, id)];
    await mkdir(this.partial, { recursive: true, mode: 0o700 });
    try {
      await copyFile(original, staged, constants.COPYFILE_FICLONE);
    } catch (error) {
      if (existsSync(original)) throw error;
      return;
    }
    await this.store.put(blobKeyOf(id), staged);
    this.copied.add(id);
  }
}
