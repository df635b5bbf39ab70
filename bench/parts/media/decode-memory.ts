import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import sharp, { type Sharp } from 'sharp';
import type { Options } from '../../options.js';
import { progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startCms, type CmsServer } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { MIB, upload } from './upload.js';

/** The memory limit in deploy/kubernetes/deployment.yaml. */
const POD_LIMIT = { is: '≤', limit: 1024, unit: ' MiB', digits: 0 } as const;
const ORIGINALS = 30;
const SIZES = ['small', 'medium', 'large'];

const picture = (width: number, height: number): Sharp =>
  sharp({ create: { width, height, channels: 3, background: 'teal' } });

/** Images that cost far more memory than their bytes suggest, on a server with a 512 MB heap. */
export function decodeMemory({ quick }: Options): Promise<Target[]> {
  return Scope.run(async (scope) => {
    progress('media: images that are large to decode');
    const server = await startCms(scope, 'sqlite', { nodeArgs: ['--max-old-space-size=512'] });
    const peakOf = async (what: string, work: () => Promise<unknown>): Promise<Target> => {
      await server.probe.ask('watchMemory', false);
      await work();
      const { rss } = await server.probe.ask('peakMemory');
      return judge(`${what}: peak memory`, rss / MIB, POD_LIMIT);
    };
    // Several at once, and each then asked for a size.
    const send = (image: Buffer, hasSizes: boolean) => (): Promise<unknown> =>
      Promise.all(
        [1, 2, 3].map(async () => {
          const { url, has_sizes } = await upload(server, image);
          const { status } = await server.cms.anonymous.get(`${url}?size=large`);
          assert.deepEqual([has_sizes, status], [hasSizes, hasSizes ? 200 : 422]);
        }),
      );
    const avif = (width: number, height: number): Promise<Buffer> =>
      picture(width, height).avif({ effort: 0, bitdepth: 10 }).toBuffer();
    const jpeg = await picture(8064, 6048).jpeg({ progressive: true }).toBuffer();

    const targets = [
      await peakOf('A 16-bit PNG of 1,000,000 × 100', send(widePng(), false)),
      await peakOf('A progressive JPEG of 48 megapixels', send(jpeg, true)),
    ];
    // Encoding these takes a while, and over a gigabyte in this process.
    if (!quick) {
      targets.push(
        await peakOf('A 10-bit AVIF of 48 megapixels', send(await avif(8000, 6000), false)),
        await peakOf('A 10-bit AVIF that just has sizes', send(await avif(4000, 3000), true)),
      );
    }
    let staged = 0;
    const what = `${ORIGINALS * SIZES.length} first requests for sizes`;
    return [
      ...targets,
      await peakOf(what, async () => (staged = await mostStagedForSizes(server))),
      // One original, and sizes that are still being stored.
      judge(`${what}: most files in staging`, staged, { is: '≤', limit: 4, digits: 0 }),
    ];
  });
}

async function mostStagedForSizes(server: CmsServer): Promise<number> {
  const photo = await picture(1600, 1200).jpeg().toBuffer();
  const urls = [];
  for (let count = 0; count < ORIGINALS; count++) urls.push((await upload(server, photo)).url);
  const staging = join(server.cms.folder, 'data/media/staging');
  let most = 0;
  const watch = setInterval(() => (most = Math.max(most, readdirSync(staging).length)), 2);
  const responses = await Promise.all(
    urls.flatMap((url) => SIZES.map((size) => server.cms.anonymous.get(`${url}?size=${size}`))),
  ).finally(() => clearInterval(watch));
  assert(responses.every(({ status }) => status === 200) && most > 0, 'The sizes were not made');
  return most;
}

/** Black, and written by hand, since sharp would need gigabytes for it. */
function widePng(): Buffer {
  const [width, height] = [1_000_000, 100];
  const numbers = (...all: number[]): Buffer => Buffer.from(Uint32Array.from(all).buffer).swap32();
  const chunk = (type: string, ...data: Buffer[]): Buffer => {
    const named = Buffer.concat([Buffer.from(type), ...data]);
    return Buffer.concat([numbers(named.length - 4), named, numbers(crc32(named))]);
  };
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', numbers(width, height), Buffer.of(16, 6, 0, 0, 0)),
    chunk('IDAT', deflateSync(Buffer.alloc((width * 8 + 1) * height), { level: 1 })),
    chunk('IEND'),
  ]);
}
