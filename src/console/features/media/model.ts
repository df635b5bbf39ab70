import type { Schemas } from '../../api/types.js';

export type MediaFile = Schemas['MediaDto'];

export const PAGE_SIZE = 24;

/** The kinds of file that a field can be limited to, by media type. */
export const FILE_KINDS = new Map([
  ['image/*', 'Pictures'],
  ['video/*', 'Videos'],
  ['audio/*', 'Audio'],
  ['application/pdf', 'PDF'],
]);

export const describeAccepted = (accept: readonly string[]): string =>
  accept.map((kind) => FILE_KINDS.get(kind) ?? kind).join(', ');

export const isAccepted = ({ content_type }: MediaFile, accept?: readonly string[]): boolean =>
  accept?.some((kind) => [content_type, content_type.replace(/\/.*/, '/*')].includes(kind)) ?? true;

const UNITS = ['kB', 'MB', 'GB'];

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${UNITS[power - 1] ?? 'B'}`;
}

export function summaryOf({ size, width, height }: MediaFile): string {
  return width ? `${width} × ${height} · ${formatSize(size)}` : formatSize(size);
}
