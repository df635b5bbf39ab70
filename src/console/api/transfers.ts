import type { ApiRequest } from './client.js';
import { noResponse, toError, type Exchange } from './http.js';

export interface UploadOptions {
  readonly signal?: AbortSignal;
  /** From 0 to 1. */
  readonly onProgress: (share: number) => void;
}

export interface UploadResult<Body> {
  readonly body: Body;
  /** It is the stored response of an earlier request with the same key. */
  readonly isReplay: boolean;
}

/** A request's `via` for an upload. It uses XMLHttpRequest, since `fetch` reports no progress. */
export function formVia(form: FormData, { signal, onProgress }: UploadOptions): ApiRequest['via'] {
  return (path, { headers = {} }) =>
    new Promise<UploadResult<unknown>>((resolve, reject) => {
      signal?.throwIfAborted();
      const request = new XMLHttpRequest();
      request.open('POST', path);
      for (const [name, value] of Object.entries(headers)) request.setRequestHeader(name, value);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
      request.onloadend = () => {
        const { status, responseText } = request;
        if (status === 201 || status === 202) {
          const isReplay = request.getResponseHeader('Idempotency-Replayed') === 'true';
          resolve({ body: JSON.parse(responseText), isReplay });
          return;
        }
        const refusal = request.getResponseHeader('Idempotency-Error');
        const received = new Headers(refusal ? { 'Idempotency-Error': refusal } : {});
        reject(status ? toError({ status, headers: received }, responseText) : noResponse());
      };
      signal?.addEventListener('abort', () => request.abort());
      request.send(form);
    });
}

/** A request's `via` for a download. An `<img>` or a link would not be signed in. */
export async function blobVia(path: string, { query = {}, headers }: Exchange): Promise<Blob> {
  const url = new URL(path, location.origin);
  for (const [name, value] of Object.entries(query)) {
    for (const each of [value ?? []].flat()) url.searchParams.append(name, String(each));
  }
  const lost = (): never => {
    throw noResponse();
  };
  const response = await fetch(url, { headers }).catch(lost);
  if (!response.ok) throw toError(response, await response.text());
  return response.blob().catch(lost);
}

export function saveBlob(bytes: Blob, filename: string): void {
  // A blob's URL has our origin and none of the server's headers, so it gets a type that can't run.
  const href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
