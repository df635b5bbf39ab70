export interface MediaFile {
  readonly id: string;
  readonly filename: string;
  readonly content_type: string;
  readonly size: number;
  readonly width: number | null;
  readonly height: number | null;
  readonly has_sizes: boolean;
  readonly alt_text: string;
  readonly public: boolean;
  readonly url: string;
  readonly created_at: string;
}

export const PAGE_SIZE = 24;

const UNITS = ['kB', 'MB', 'GB'];

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${UNITS[power - 1] ?? 'B'}`;
}

export function summaryOf({ size, width, height }: MediaFile): string {
  return width ? `${width} × ${height} · ${formatSize(size)}` : formatSize(size);
}
