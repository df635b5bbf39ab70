import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { HttpException, HttpStatus, Inject, Injectable, Logger } from '@nestjs/common';
import { ServiceUnavailableException } from '@nestjs/common';
import { BlobStore } from '../../platform/blobs/blob-store.js';
import { unlessMissing } from '../../platform/blobs/folder-store.js';
import { messageOf } from '../../platform/errors/boot.error.js';

/** The folder may be the system's, which others use too. */
const PREFIX = 'onceward-staged-';

/** Local files on their way to the store or from it, so that none has to fit in memory. */
@Injectable()
export class Staging {
  private readonly folder: string;

  constructor(@Inject(BlobStore) store: Pick<BlobStore, 'stagingFolder'>) {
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

  /** The content is in a file while `use` runs. */
  async with<T>(
    content: AsyncIterable<Buffer> | Iterable<Buffer>,
    use: (path: string) => Promise<T>,
  ): Promise<T> {
    const path = await this.write(content).catch(storageFailed);
    return use(path).finally(() => this.discard(path));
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

/** For `catch` on the disk or the bucket. The log gets the cause, and the caller a 5xx to retry. */
export function storageFailed(error: unknown): never {
  if (error instanceof HttpException) throw error;
  new Logger('Media').error(`The storage that MEDIA_URL names failed: ${messageOf(error)}`);
  const { code } = error as NodeJS.ErrnoException;
  throw code === 'ENOSPC' || code === 'EDQUOT'
    ? new HttpException('the disk for files is full', HttpStatus.INSUFFICIENT_STORAGE)
    : new ServiceUnavailableException('the file storage is unavailable; try again');
}
