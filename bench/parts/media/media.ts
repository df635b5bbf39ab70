import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { decodeMemory } from './decode-memory.js';
import { downloadRate } from './download-rate.js';
import { resizeStampede } from './resize-stampede.js';
import { uploadMemory } from './upload-memory.js';

export async function media(options: Options): Promise<Target[]> {
  return [
    ...(await uploadMemory(options)),
    ...(await downloadRate(options)),
    ...(await resizeStampede(options)),
    ...(await decodeMemory(options)),
  ];
}
