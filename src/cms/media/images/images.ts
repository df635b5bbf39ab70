import { Injectable, PayloadTooLargeException } from '@nestjs/common';
import type { default as Sharp, Metadata } from 'sharp';
import { FairSemaphore } from '../../platform/admission/fair-semaphore.js';
import { ValidationFailed } from '../../platform/errors/validation-failed.js';
import { SIZES, type MediaDto, type Size } from '../media.dto.js';
import { contentTypeOf, headOf, UNKNOWN_TYPE } from '../upload/content-type.js';

const MIB = 2 ** 20;
const MAX_PIXELS = 100_000_000;
/** Of all frames together. A longer animation is sized as its first frame. */
const MAX_ANIMATED_PIXELS = 50_000_000;
/** WebP allows no longer side. */
const MAX_SIDE = 16_383;
const MAX_DECODED_BYTES = 400 * MIB;
/** Each image counts as half of this or more, so two at most take one of libuv's four threads. */
const BUDGET_BYTES = 64 * MIB;

/** No other bytes reach a decoder. */
const SIZABLE = /^image\/(jpeg|a?png|gif|webp|avif|tiff)$/;

/** Cameras write JPEGs that draw warnings, and that every viewer shows. */
const DECODING = { failOn: 'error', autoOrient: true, limitInputPixels: MAX_PIXELS } as const;

const PIXELS_PER_UNIT = new Map(
  Object.entries({ px: 1, in: 96, pt: 96 / 72, pc: 16, cm: 96 / 2.54, mm: 96 / 25.4 }),
);

export type FileKind = Pick<MediaDto, 'content_type' | 'width' | 'height' | 'has_sizes'>;

const plainFile = (type: string): FileKind => ({
  content_type: type,
  width: null,
  height: null,
  has_sizes: false,
});

/** Measures and resizes images within a budget of memory. sharp is loaded for the first one. */
@Injectable()
export class Images {
  private readonly budget = new FairSemaphore({ name: 'decoded pixels', capacity: BUDGET_BYTES });
  private loading?: Promise<typeof Sharp>;

  /** An image that is cut off or damaged is a file of unknown type. */
  async kindOf(tenantId: string, path: string, filename: string): Promise<FileKind> {
    const type = await contentTypeOf(path);
    if (!type.startsWith('image/')) return plainFile(type);
    if (!SIZABLE.test(type)) return (await measured(type, path)) ?? plainFile(type);

    const header = await this.headerOf(path).catch(() => undefined);
    // sharp reads no animated AVIF.
    if (!header && type === 'image/avif') return (await measured(type, path)) ?? plainFile(type);
    if (!header) return plainFile(UNKNOWN_TYPE);
    const { width, height } = header.autoOrient;
    if (width * height > MAX_PIXELS) {
      throw new PayloadTooLargeException(
        `${filename} has ${width} × ${height} pixels, more than ${MAX_PIXELS / 1e6} megapixels`,
      );
    }
    const kind = { content_type: type, width, height };
    if (decodedBytesOf(header) > MAX_DECODED_BYTES) return { ...kind, has_sizes: false };
    // Only decoding shows whether what follows a good header is whole.
    return this.resize(tenantId, path, 'small').then(
      () => ({ ...kind, has_sizes: true }),
      () => plainFile(UNKNOWN_TYPE),
    );
  }

  /** A WebP in sRGB that is upright, never enlarged, and without metadata. */
  async resize(tenantId: string, path: string, size: Size): Promise<Buffer> {
    const sharp = await this.load();
    const header = await this.headerOf(path);
    const bytes = decodedBytesOf(header);
    if (bytes > MAX_DECODED_BYTES) throw tooLargeToSize(header, size);
    const [width, height] =
      typeof size === 'number' ? [size, MAX_SIDE] : [SIZES[size], SIZES[size]];
    const resize = (): Promise<Buffer> =>
      sharp(path, { ...DECODING, animated: framesOf(header) > 1 })
        .resize(width, height, { fit: 'inside', withoutEnlargement: true })
        .webp()
        .toBuffer();
    return this.budget.run(
      tenantId,
      resize,
      Math.max(bytes + encodedBytesOf(header, width, height), BUDGET_BYTES / 2),
    );
  }

  private async headerOf(path: string): Promise<Metadata> {
    return (await this.load())(path, { ...DECODING, limitInputPixels: false }).metadata();
  }

  private load(): Promise<typeof Sharp> {
    return (this.loading ??= import('sharp').then(({ default: sharp }) => {
      // Each file is read once, and the cache would keep it open.
      sharp.cache(false);
      // Each further thread would hold rows of its own.
      sharp.concurrency(1);
      return sharp;
    }));
  }
}

/** The 422 for a size of a file that has none. */
export function hasNoSizes({ content_type: type, width, height }: MediaDto, size: Size): Error {
  const refusal = (why: string): Error =>
    ValidationFailed.of(parameterOf(size), 'invalid_value', why);
  if (type === UNKNOWN_TYPE)
    return refusal('this file has no sizes: it is no image, or is damaged');
  if (!type.startsWith('image/'))
    return refusal(`${parameterOf(size)} is for images, and this file is ${type}`);
  if (SIZABLE.test(type) && type !== 'image/avif' && width && height) {
    return tooLargeToSize({ width, height }, size);
  }
  const which = type === 'image/avif' ? 'an animated or very large AVIF' : type;
  return refusal(`there are no sizes of ${which}: use the file itself, or upload a JPEG or PNG`);
}

const parameterOf = (size: Size): string => (typeof size === 'number' ? 'w' : 'size');

function tooLargeToSize({ width, height }: { width: number; height: number }, size: Size): Error {
  const cost = `decoding its ${width} × ${height} pixels takes over ${MAX_DECODED_BYTES / MIB} MiB`;
  const message = `this image has no sizes: ${cost}. Upload a smaller one`;
  return ValidationFailed.of(parameterOf(size), 'invalid_value', message);
}

/** How many frames are resized. A TIFF's pages are no animation. */
function framesOf({ format, width, height, pages = 1 }: Metadata): number {
  const moves = format === 'gif' || format === 'webp';
  return moves && width * height * pages <= MAX_ANIMATED_PIXELS ? pages : 1;
}

/** The memory that a resize takes at most. The factors are measured peaks, rounded up. */
function decodedBytesOf(header: Metadata): number {
  const { format, width, height, channels, depth, isProgressive } = header;
  const sampleBytes = /char/.test(depth) ? 1 : depth.includes('short') ? 2 : 8;
  const pixelBytes = channels * sampleBytes;
  // libvips works on a band of rows, so a wide image costs more than a tall one.
  const band = width * Math.min(4 * height, 2700) * pixelBytes;
  const perPixel: Partial<Record<string, number>> = {
    jpeg: isProgressive ? 2 * channels : 0,
    png: isProgressive ? pixelBytes : 0,
    tiff: pixelBytes,
    gif: 5,
    webp: 5,
    heif: sampleBytes > 1 ? 26 : 16,
  };
  // Other decoders, and those of progressive files, hold the whole image as well.
  return band + width * height * framesOf(header) * (perPixel[format] ?? 0);
}

/** The WebP encoder holds the whole result twice over, with four bytes to a pixel. */
function encodedBytesOf(header: Metadata, maxWidth: number, maxHeight: number): number {
  const { width, height } = header.autoOrient;
  const scale = Math.min(1, maxWidth / width, maxHeight / height);
  return Math.ceil(width * height * scale ** 2 * framesOf(header) * 8);
}

/** The dimensions of an image that is not decoded here, such as an SVG or a HEIC. */
async function measured(type: string, path: string): Promise<FileKind | undefined> {
  const { default: probe } = await import('probe-image-size');
  const found = probe.sync(await headOf(path));
  if (!found) return undefined;
  const inPixels = (length: number, unit: string): number =>
    Math.round(length * (PIXELS_PER_UNIT.get(unit) ?? NaN));
  const sides = [inPixels(found.width, found.wUnits), inPixels(found.height, found.hUnits)];
  if (!sides.every((side) => side > 0 && side < 2 ** 31)) return undefined;
  // Orientations from 5 on are quarter turns.
  const [width = null, height = null] = (found.orientation ?? 1) >= 5 ? sides.reverse() : sides;
  return { content_type: type, width, height, has_sizes: false };
}
