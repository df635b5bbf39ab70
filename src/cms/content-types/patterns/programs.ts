import { LRUCache } from 'lru-cache';
import { RE2JS, RE2JSException } from 're2js';

/** Without `text`, the pattern is only compiled. */
export interface PatternJob {
  pattern: string;
  text?: string;
}

export type PatternResult =
  { kind: 'compiled'; size: number; matches: boolean } | { kind: 'invalid'; message: string };

interface Program {
  compiled: RE2JS;
  /** How many characters it has been run over. */
  read: number;
}

const MIB = 2 ** 20;

/** A guess from above: each character that a program reads may add a state to its automaton. */
function bytesOf({ compiled, read }: Program, pattern: string): number {
  const bytesPerInstruction = /\\p/i.test(pattern) ? 20_000 : 200;
  return compiled.programSize() * bytesPerInstruction + Math.min(read * 2000, 16 * MIB);
}

const programs = new LRUCache<string, Program>({ maxSize: 64 * MIB, sizeCalculation: bytesOf });

/** Runs on the calling thread. RE2 never backtracks: a match takes at most text × size steps. */
export function runPattern({ pattern, text }: PatternJob): PatternResult {
  try {
    const { compiled, read } = programs.get(pattern) ?? {
      compiled: RE2JS.compile(pattern),
      read: 0,
    };
    programs.set(pattern, { compiled, read: read + (text?.length ?? 0) });
    const matches = text !== undefined && compiled.test(text);
    return { kind: 'compiled', size: compiled.programSize(), matches };
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return { kind: 'invalid', message: error.message };
  }
}
