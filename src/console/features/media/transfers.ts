import type { Api, ApiRequest } from '../../api/client.js';
import {
  blobVia,
  formVia,
  saveBlob,
  type UploadOptions,
  type UploadResult,
} from '../../api/transfers.js';
import type { MediaFile } from './model.js';

export type Uploaded = UploadResult<[MediaFile]>;

export function uploadVia(
  file: File,
  options: UploadOptions & { readonly isPublic: boolean },
): ApiRequest['via'] {
  const form = new FormData();
  form.append('public', String(options.isPublic));
  form.append('file', file);
  return formVia(form, options);
}

export function readBytes(
  api: Api,
  { id }: MediaFile,
  variant?: 'medium' | 'original',
): Promise<Blob> {
  const query = variant && { medium: { size: 'medium' }, original: { original: 'true' } }[variant];
  return api<Blob>(`/media/${id}/file`, { query, via: blobVia });
}

/** The original is the file as it was uploaded, with any position. Only editors may have it. */
export async function saveToDisk(api: Api, file: MediaFile, original: boolean): Promise<void> {
  saveBlob(await readBytes(api, file, original ? 'original' : undefined), file.filename);
}
