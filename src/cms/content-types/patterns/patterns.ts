import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { accept, refuse, type Checked, type Refused } from '../../fields/checked.js';
import { runPattern, type PatternJob, type PatternResult } from './programs.js';

const MAX_PATTERN_LENGTH = 500;
const MAX_PROGRAM_SIZE = 2500;
const MAX_STEPS_PER_ENTRY = 10_000_000;
/** Some tens of milliseconds at worst. */
const MAX_STEPS_ON_EVENT_LOOP = 1_000_000;

let thread: Worker | undefined;
const threadLock = new Mutex();
const sizes = new LRUCache<string, number>({ max: 10_000 });

/** Ignoring case, a range beyond ASCII is compiled one character at a time. */
const mayFoldWideRanges = (pattern: string): boolean =>
  /\(\?[a-z]*i/i.test(pattern) && /\P{ASCII}|\\x\{/u.test(pattern);

/** A repeat copies what it repeats, up to 1,000 times, before the program's size is known. */
const mayExpandFar = (pattern: string): boolean => pattern.length > 50 && /\{\d/.test(pattern);

/** The size of a pattern's program, if it is one that a rule may have. */
export async function measurePattern(pattern: string): Promise<Checked<number>> {
  if (pattern.length > MAX_PATTERN_LENGTH) {
    return refuse('invalid_pattern', `must have at most ${MAX_PATTERN_LENGTH} characters`);
  }
  const known = sizes.get(pattern);
  if (known !== undefined) return accept(known);

  const mayBeSlow = mayFoldWideRanges(pattern) || mayExpandFar(pattern);
  const result = mayBeSlow ? await runOnThread({ pattern }) : runPattern({ pattern });
  if (result.kind === 'invalid') {
    return refuse('invalid_pattern', `must be in RE2 syntax (${result.message})`);
  }
  if (result.size > MAX_PROGRAM_SIZE) {
    return refuse('invalid_pattern', 'is too complex: use smaller repeat counts');
  }
  sizes.set(pattern, result.size);
  return accept(result.size);
}

/**
 * Matches the values of one entry. Linear time is still seconds for a megabyte of text and a large
 * pattern, so the entry's matches share a budget of steps.
 */
export class PatternMatcher {
  private steps = 0;

  async check(pattern: string, text: string): Promise<Refused | undefined> {
    const size = await measurePattern(pattern);
    if (size.kind === 'refused') return size;
    const cost = text.length * size.value;
    if (this.steps + cost > MAX_STEPS_PER_ENTRY) {
      return refuse('regex', `is too long to be checked against ${pattern}`);
    }
    this.steps += cost;

    const job = { pattern, text };
    const mayBeSlow = this.steps > MAX_STEPS_ON_EVENT_LOOP || mayFoldWideRanges(pattern);
    const result = mayBeSlow ? await runOnThread(job) : runPattern(job);
    const matches = result.kind === 'compiled' && result.matches;
    return matches ? undefined : refuse('regex', `must match ${pattern}`);
  }
}

/** Runs a pattern off the event loop, one at a time. The thread starts with the first job. */
function runOnThread(job: PatternJob): Promise<PatternResult> {
  return threadLock.runExclusive(async () => {
    const worker = (thread ??= new Worker(new URL('pattern.worker.js', import.meta.url), {
      execArgv: [],
    }));
    try {
      worker.postMessage(job);
      const [result] = (await once(worker, 'message')) as [PatternResult];
      return result;
    } catch (error) {
      thread = undefined;
      throw error;
    } finally {
      worker.unref();
    }
  });
}
