import type { BlobLocation } from './blob-location.js';
import type { BlobStore } from './blob-store.js';
import { FolderStore } from './folder-store.js';

/** The S3 client is large, so only a server that uses it loads it. */
export async function openBlobStore(location: BlobLocation): Promise<BlobStore> {
  if (location.kind === 'folder') return new FolderStore(location.path);
  const { S3Store } = await import('./s3-store.js');
  return new S3Store(location.bucket, location.prefix);
}
