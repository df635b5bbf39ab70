import { mkdir, open, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Readable } from 'node:stream';
import type { BlobStore, ByteRange } from './blob-store.js';

/** Four times Node's default, and so a quarter of the trips to the thread pool. */
const READ_BYTES = 256 * 1024;

/** Blobs as files. Its folders are made by the first write, so a read-only disk lets the server boot. */
export class FolderStore implements BlobStore {
  /** On the same disk, so that a rename is all that it takes. */
  readonly stagingFolder: string;

  constructor(private readonly root: string) {
    this.stagingFolder = join(root, 'staging');
  }

  async put(key: string, path: string): Promise<void> {
    const target = join(this.root, key);
    await flush(path);
    const firstMade = await mkdir(dirname(target), { recursive: true });
    await rename(path, target);
    // Windows can't open a folder. Elsewhere, a new name is safe once its folder is flushed.
    if (process.platform === 'win32') return;
    for (let named = target; named.startsWith(firstMade ?? target); named = dirname(named)) {
      await flush(dirname(named), 'r');
    }
  }

  async read(key: string, range?: ByteRange): Promise<Readable | undefined> {
    const file = await open(join(this.root, key)).catch(unlessMissing);
    return file?.createReadStream({ ...range, highWaterMark: READ_BYTES });
  }

  async sizeOf(key: string): Promise<number | undefined> {
    return (await stat(join(this.root, key)).catch(unlessMissing))?.size;
  }

  remove(key: string): Promise<void> {
    return rm(join(this.root, key), { force: true });
  }
}

async function flush(path: string, flags = 'r+'): Promise<void> {
  const file = await open(path, flags);
  await file.sync().finally(() => file.close());
}

/** For `catch`: a file that isn't there gives undefined. */
export function unlessMissing(error: unknown): undefined {
  if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  return undefined;
}
