import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import type { Options } from '../../options.js';
import { number, print, progress } from '../../report/output.js';
import { judge, type Target } from '../../report/targets.js';
import { startCms } from '../../rig/cms-server.js';
import { Scope } from '../../rig/scope.js';
import { upload } from './upload.js';

const AT_ONCE = 50;

export function resizeStampede({ quick }: Options): Promise<Target[]> {
  const [width, height] = quick ? [1500, 1000] : [6000, 4000];
  return Scope.run(async (scope) => {
    progress('media: many requests for one size');
    const nodeArgs = ['--import', new URL('count-resizes.mjs', import.meta.url).href];
    const server = await startCms(scope, 'sqlite', { nodeArgs });
    const noise = { type: 'gaussian', mean: 128, sigma: 30 } as const;
    const photo = sharp({ create: { width, height, channels: 3, background: 'grey', noise } });
    const bytes = await photo.jpeg().toBuffer();

    // Before the upload, so that loading sharp counts too.
    await server.probe.ask('watchStrain');
    const { url } = await upload(server, bytes);
    const started = performance.now();
    const answers = await Promise.all(
      Array.from({ length: AT_ONCE }, () => server.cms.anonymous.get(`${url}?size=large`)),
    );
    const tookMs = performance.now() - started;
    const { longestBlockMs } = await server.probe.ask('strain');
    for (const answer of answers) {
      assert((await sharp(answer.bytes).metadata()).width === 1024, 'An answer was not the size');
    }

    const resizes = readFileSync(join(server.cms.folder, 'resizes'), 'utf8').match(/large/g) ?? [];
    const what = `${AT_ONCE} requests at once for a new size`;
    print(`${what} of a JPEG of ${width} × ${height} pixels took ${number(tookMs)} ms in all.`);
    const block = { is: '≤', limit: 250, unit: ' ms', digits: 0 } as const;
    return [
      judge(`${what}: resizes`, resizes.length, { is: '=', limit: 1, digits: 0 }),
      judge(`${what}: longest block of the event loop`, longestBlockMs, block),
    ];
  });
}
