import type { Options } from '../../options.js';
import type { Target } from '../../report/targets.js';
import { Scope } from '../../rig/scope.js';
import { adminReads } from './admin-reads.js';
import { memoryStore } from './memory-store.js';
import { redisMemory } from './redis-memory.js';

export async function stores(options: Options): Promise<Target[]> {
  const targets = [];
  for (const measure of [redisMemory, adminReads, memoryStore]) {
    targets.push(...(await Scope.run((scope) => measure(scope, options))));
  }
  return targets;
}
