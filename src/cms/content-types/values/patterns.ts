import { RE2JS, RE2JSException } from 're2js';
import { accept, refuse, type Checked, type Refused } from './checked.js';

const MAX_PATTERN_LENGTH = 500;
const MAX_PROGRAM_SIZE = 2500;
const MAX_STEPS_PER_ENTRY = 10_000_000;
const MAX_COMPILED = 200;

const compiled = new Map<string, RE2JS>();

/** Compiles with RE2, which never backtracks: a match takes at most text × program steps. */
export function compilePattern(pattern: string): Checked<RE2JS> {
  const known = compiled.get(pattern);
  if (known) return accept(known);
  if (pattern.length > MAX_PATTERN_LENGTH) {
    return refuse('invalid_pattern', `must have at most ${MAX_PATTERN_LENGTH} characters`);
  }
  try {
    const program = RE2JS.compile(pattern);
    if (program.programSize() > MAX_PROGRAM_SIZE) {
      return refuse('invalid_pattern', 'is too complex: use smaller repeat counts');
    }
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    compiled.set(pattern, program);
    return accept(program);
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    return refuse('invalid_pattern', `must be in RE2 syntax (${error.message})`);
  }
}

/**
 * Matches the values of one entry. Linear time is still seconds for a megabyte of text and a large
 * pattern, so the entry's matches share a budget of steps.
 */
export class PatternMatcher {
  private steps = 0;

  /** Whether enough work may have been done that other requests should get a turn. */
  get isBusy(): boolean {
    return this.steps > 10_000;
  }

  check(pattern: string, text: string): Refused | undefined {
    const program = compilePattern(pattern);
    if (program.kind === 'refused') return program;
    const cost = text.length * program.value.programSize();
    if (this.steps + cost > MAX_STEPS_PER_ENTRY) {
      return refuse('regex', `is too long to be checked against ${pattern}`);
    }
    this.steps += cost;
    return program.value.test(text) ? undefined : refuse('regex', `must match ${pattern}`);
  }
}
