import type { Options } from '../options.js';
import { progress } from '../report/output.js';

/** Where CPU time is compared, warm-ups last this many times as long: the compiler's work counts. */
export const LONG_WARM_UP = 2;

export interface Plan {
  readonly rounds: number;
  /** Of one contender's turn. */
  readonly seconds: number;
}

/** A part's usual plan, unless the command line says otherwise. */
export function planOf({ rounds, durationSeconds, quick }: Options, usual: Plan): Plan {
  return {
    rounds: rounds ?? (quick ? 3 : usual.rounds),
    seconds: durationSeconds ?? (quick ? 0.1 : usual.seconds),
  };
}

/**
 * Gives each contender one turn a round, so that a machine's slow spells fall on all alike. The
 * order rotates, and each full rotation runs against the last, so no one keeps a place or a
 * predecessor. The result has each contender's turns, by round.
 */
export async function interleave<Contender, Result>(
  label: string,
  rounds: number,
  contenders: readonly Contender[],
  turn: (contender: Contender) => Promise<Result>,
): Promise<Result[][]> {
  const lanes = contenders.map((contender) => ({ contender, results: [] as Result[] }));
  for (let round = 0; round < rounds; round++) {
    progress(label, round, rounds);
    const first = round % lanes.length;
    const order = [...lanes.slice(first), ...lanes.slice(0, first)];
    if (lanes.length > 2 && Math.floor(round / lanes.length) % 2 === 1) order.reverse();
    for (const { contender, results } of order) results.push(await turn(contender));
  }
  return lanes.map(({ results }) => results);
}

/** Warms each up for `seconds` in short turns, since V8 shrinks the heap of a process that idles. */
export async function warmUp<Contender>(
  label: string,
  seconds: number,
  contenders: readonly Contender[],
  turn: (contender: Contender, seconds: number) => Promise<unknown>,
): Promise<void> {
  const rounds = Math.ceil(seconds / 0.5);
  await interleave(`${label}: warming up`, rounds, contenders, (one) =>
    turn(one, seconds / rounds),
  );
}
