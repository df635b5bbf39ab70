import { SIZE_NAMES, type Size } from '../images/sizes.js';

/** `v1` is the layout's version. An id starts with its time, so its end picks the folder. */
export function blobKeyOf(id: string, size?: Size): string {
  return `v1/${id.slice(-2)}/${id}${size ? `.${size}.webp` : ''}`;
}

export function allBlobKeysOf(id: string): string[] {
  return [undefined, ...SIZE_NAMES].map((size) => blobKeyOf(id, size));
}
