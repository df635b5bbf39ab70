import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BlobStore } from './blob-store.js';
import { FolderStore } from './folder-store.js';

export type BlobLocation =
  | { readonly kind: 'folder'; readonly path: string }
  | { readonly kind: 's3'; readonly bucket: string; readonly prefix: string };

/** Reads `file:./folder`, `file:///folder` and `s3://bucket/prefix`. A prefix ends in its slash. */
export function parseBlobUrl(url: string): BlobLocation | undefined {
  const [, bucket, path = ''] = /^s3:\/\/([\w.-]+)(\/[^?#]*)?$/i.exec(url) ?? [];
  if (bucket) {
    const prefix = path.split('/').flatMap((segment) => (segment ? `${segment}/` : []));
    return { kind: 's3', bucket, prefix: prefix.join('') };
  }
  const [, folder] = /^file:(.+)$/i.exec(url) ?? [];
  if (!folder) return undefined;
  try {
    return { kind: 'folder', path: resolve(folder.startsWith('//') ? fileURLToPath(url) : folder) };
  } catch {
    // It names a host, as `file://data/media` does.
    return undefined;
  }
}

/** The S3 client is large, so only a server that uses it loads it. */
export async function openBlobStore(location: BlobLocation): Promise<BlobStore> {
  if (location.kind === 'folder') return new FolderStore(location.path);
  const { S3Store } = await import('./s3-store.js');
  return new S3Store(location.bucket, location.prefix);
}
