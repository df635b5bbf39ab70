import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { copy } from './copy.js';
import { memoryStore } from './memory-store.js';
import { redisMemory } from './redis-memory.js';
import { stream } from './stream.js';
import { upload } from './upload.js';

export async function memory(options: Options): Promise<Target[]> {
  const targets = [];
  for (const measure of [redisMemory, memoryStore, stream, upload, copy]) {
    targets.push(...(await measure(options)));
  }
  return targets;
}
