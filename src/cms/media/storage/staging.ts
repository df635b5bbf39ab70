import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Injectable } from '@nestjs/common';
import { BlobStore } from '../../platform/blobs/blob-store.js';
import { unlessMissing } from '../../platform/blobs/folder-store.js';

/** The folder may be the system's, which others use too. */
const PREFIX = 'onceward-staged-';

/** Local files on their way to the store or from it, so that none has to fit in memory. */
@Injectable()
export class Staging {
  private readonly folder: string;

  constructor(store: BlobStore) {
    this.folder = store.stagingFolder;
  }

  /** Gives the new file's path. After a failure there is no file. */
  async write(content: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<string> {
    await mkdir(this.folder, { recursive: true });
    const path = join(this.folder, PREFIX + randomUUID());
    const file = createWriteStream(path, { flags: 'wx', mode: 0o600 });
    const closed = new Promise<void>((resolve) => file.once('close', resolve));
    try {
      await pipeline(content, file);
      return path;
    } catch (error) {
      // It may still be opening, and would then appear after its removal.
      await closed;
      await this.discard(path);
      throw error;
    }
  }

  /** Never fails: the sweep takes what stays. */
  async discard(path: string): Promise<void> {
    await rm(path, { force: true }).catch(() => undefined);
  }

  /** Removes what a crash has left: the files that were last written before this time. */
  async sweep(before: number): Promise<void> {
    const names = (await readdir(this.folder).catch(unlessMissing)) ?? [];
    for (const name of names.filter((each) => each.startsWith(PREFIX))) {
      const path = join(this.folder, name);
      const stats = await stat(path).catch(unlessMissing);
      if (stats && stats.mtimeMs < before) await this.discard(path);
    }
  }
}
