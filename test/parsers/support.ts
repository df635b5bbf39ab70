import fc from 'fast-check';
import { isSafePattern } from 'redos-detector';

export const SEEDED = { seed: 20_260_102, numRuns: 2000 };

/** Texts made of a grammar's own pieces, so that many come close to being valid, and of any others. */
export function textsOf(...pieces: string[]) {
  const piece = fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...pieces) },
    { weight: 1, arbitrary: fc.string({ unit: 'binary', maxLength: 3 }) },
  );
  return fc.array(piece, { maxLength: 10 }).map((list) => list.join(''));
}

/** Every regular expression that `parse` runs on these inputs. */
export function patternsRunBy<Input>(
  parse: (input: Input) => unknown,
  inputs: fc.Arbitrary<Input>,
) {
  const samples = fc.sample(inputs, SEEDED);
  const patterns = new Map<string, RegExp>();
  const { exec } = RegExp.prototype;
  // Every method of a string or a pattern that matches goes through this one.
  RegExp.prototype.exec = function (text) {
    patterns.set(this.source, this);
    return exec.call(this, text);
  };
  try {
    samples.forEach((input) => parse(input));
  } finally {
    RegExp.prototype.exec = exec;
  }
  if (patterns.size === 0) throw new Error('No pattern was seen');
  return [...patterns.values()];
}

/** Those whose backtracking has no small bound for every input, judged from the pattern alone. */
export function unboundedOf(patterns: Pick<RegExp, 'source' | 'flags'>[]) {
  const isBounded = ({ source, flags }: (typeof patterns)[number]) =>
    // The checker doesn't read the names of groups.
    isSafePattern(source.replace(/\(\?<\w+>/g, '('), {
      caseInsensitive: flags.includes('i'),
      dotAll: flags.includes('s'),
      unicode: flags.includes('u'),
      maxScore: 10,
    }).safe;
  return patterns.filter((pattern) => !isBounded(pattern)).map(({ source }) => source);
}
