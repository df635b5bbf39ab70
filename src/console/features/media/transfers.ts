import type { Api } from '../../api/client.js';
import { noAnswer, toError, type Exchange } from '../../api/http.js';
import type { MediaFile } from './model.js';

export interface UploadTerms {
  readonly key: string;
  readonly isPublic: boolean;
  readonly signal: AbortSignal;
  /** From 0 to 1. */
  readonly onProgress: (share: number) => void;
}

/** `fetch` can't tell how much of a body it has sent. */
export function uploadFile(api: Api, file: File, terms: UploadTerms): Promise<unknown> {
  const form = new FormData();
  form.append('public', String(terms.isPublic));
  form.append('file', file);

  const via = (path: string, { headers = {} }: Exchange): Promise<unknown> =>
    new Promise((resolve, reject) => {
      terms.signal.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open('POST', path);
      for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => terms.onProgress(loaded / total);
      request.onloadend = () => {
        const { status, responseText } = request;
        if (status === 201) resolve(undefined);
        else
          reject(status ? toError({ status, headers: new Headers() }, responseText) : noAnswer());
      };
      terms.signal.addEventListener('abort', () => request.abort());
      request.send(form);
    });
  return api('/media', { method: 'POST', headers: { 'Idempotency-Key': terms.key }, via });
}

/** An `<img>` or a link would not be signed in. */
export function readBytes(api: Api, { id }: MediaFile, size?: 'small' | 'medium'): Promise<Blob> {
  const via = async (path: string, { headers }: Exchange): Promise<Blob> => {
    const response = await fetch(size ? `${path}?size=${size}` : path, { headers }).catch(() => {
      throw noAnswer();
    });
    if (!response.ok) throw toError(response, await response.text());
    return response.blob();
  };
  return api<Blob>(`/media/${id}/file`, { via });
}

export async function saveToDisk(api: Api, file: MediaFile): Promise<void> {
  // A blob's URL has our origin and none of the server's headers, so it gets a type that can't run.
  const blob = new Blob([await readBytes(api, file)], { type: 'application/octet-stream' });
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement('a'), { href, download: file.filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
