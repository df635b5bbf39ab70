import { Injectable } from '@nestjs/common';
import type Sharp from 'sharp';
import { TaskQueue } from '../../platform/fairness/task-queue.js';
import { SIZES, type Size } from '../media.dto.js';

export const MAX_PIXELS = 100_000_000;
/** Of all frames together. A longer animation is sized as its first frame. */
const MAX_ANIMATED_PIXELS = 50_000_000;

/** No other bytes reach a decoder. */
const SIZABLE = /^image\/(jpeg|a?png|gif|webp|avif|tiff)$/;

/** Cameras write JPEGs that draw warnings, and that every viewer shows. */
const DECODING = { failOn: 'error', autoOrient: true, limitInputPixels: MAX_PIXELS } as const;

export interface Dimensions {
  readonly width: number;
  readonly height: number;
}

export const isSizable = (contentType: string): boolean => SIZABLE.test(contentType);

/** All that is asked of sharp, which is loaded for the first image. */
@Injectable()
export class Images {
  /** Each takes one of libuv's four threads, and memory by the pixel. */
  private readonly queue = new TaskQueue(1);
  private loading?: Promise<typeof Sharp>;

  /** As the header gives them, turned upright. Undefined if it can't be read. */
  async dimensionsOf(path: string): Promise<Dimensions | undefined> {
    const sharp = await this.load();
    const header = sharp(path, { ...DECODING, limitInputPixels: false }).metadata();
    return (await header.catch(() => undefined))?.autoOrient;
  }

  /** Only decoding shows whether what follows a good header is whole. */
  async isWhole(tenantId: string, path: string): Promise<boolean> {
    await this.load();
    return this.resize(tenantId, path, 'small').then(
      () => true,
      () => false,
    );
  }

  /** A WebP in sRGB that is upright, never enlarged, and without metadata. */
  async resize(tenantId: string, path: string, size: Size): Promise<Buffer> {
    const sharp = await this.load();
    return this.queue.run(tenantId, async () => {
      const { format, width, height, pages = 1 } = await sharp(path, DECODING).metadata();
      // A TIFF's pages are no animation.
      const moves = (format === 'gif' || format === 'webp') && pages > 1;
      const animated = moves && width * height * pages <= MAX_ANIMATED_PIXELS;
      return sharp(path, { ...DECODING, animated })
        .resize(SIZES[size], SIZES[size], { fit: 'inside', withoutEnlargement: true })
        .webp()
        .toBuffer();
    });
  }

  private load(): Promise<typeof Sharp> {
    return (this.loading ??= import('sharp').then(({ default: sharp }) => {
      // Each file is read once, and the cache would keep it open.
      sharp.cache(false);
      return sharp;
    }));
  }
}
