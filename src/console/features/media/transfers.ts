import type { Api, ApiRequest } from '../../api/client.js';
import { noResponse, toError, type Exchange } from '../../api/http.js';
import type { MediaFile } from './model.js';

interface UploadOptions {
  readonly isPublic: boolean;
  readonly signal: AbortSignal;
  /** From 0 to 1. */
  readonly onProgress: (share: number) => void;
}

export interface Uploaded {
  readonly file: MediaFile;
  /** An earlier request with the same key had stored it. */
  readonly isReplay: boolean;
}

/** A request's `via` for an upload. It uses XMLHttpRequest, since `fetch` reports no progress. */
export function uploadVia(file: File, options: UploadOptions): ApiRequest['via'] {
  const form = new FormData();
  form.append('public', String(options.isPublic));
  form.append('file', file);

  return (path, { headers = {} }) =>
    new Promise<Uploaded>((resolve, reject) => {
      options.signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open('POST', path);
      for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => options.onProgress(loaded / total);
      request.onloadend = () => {
        const { status, responseText } = request;
        if (status === 201) {
          const [stored] = JSON.parse(responseText) as [MediaFile];
          const isReplay = request.getResponseHeader('Idempotency-Replayed') === 'true';
          resolve({ file: stored, isReplay });
          return;
        }
        const refusal = request.getResponseHeader('Idempotency-Error');
        const received = new Headers(refusal ? { 'Idempotency-Error': refusal } : {});
        reject(status ? toError({ status, headers: received }, responseText) : noResponse());
      };
      options.signal.addEventListener('abort', () => request.abort());
      request.send(form);
    });
}

/** An `<img>` or a link would not be signed in. */
export function readBytes(
  api: Api,
  { id }: MediaFile,
  variant?: 'medium' | 'original',
): Promise<Blob> {
  const search = variant ? { medium: '?size=medium', original: '?original=true' }[variant] : '';
  const via = async (path: string, { headers }: Exchange): Promise<Blob> => {
    const response = await fetch(path + search, { headers }).catch(() => {
      throw noResponse();
    });
    if (!response.ok) throw toError(response, await response.text());
    return response.blob();
  };
  return api<Blob>(`/media/${id}/file`, { via });
}

/** The original is the file as it was uploaded, with any position. Only editors may have it. */
export async function saveToDisk(api: Api, file: MediaFile, original: boolean): Promise<void> {
  const bytes = await readBytes(api, file, original ? 'original' : undefined);
  // A blob's URL has our origin and none of the server's headers, so it gets a type that can't run.
  const blob = new Blob([bytes], { type: 'application/octet-stream' });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: file.filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
