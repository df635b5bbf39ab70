import { createHash } from 'node:crypto';

/** Choices that follow from a seed. Each chooser has its own, so timing doesn't reorder them. */
export class Random {
  private draws = 0;

  constructor(private readonly seed: string) {}

  /** A whole number from `least` to `most`. */
  between(least: number, most: number) {
    const digest = createHash('sha1').update(`${this.seed}/${this.draws++}`).digest();
    return least + (digest.readUInt32BE() % (most - least + 1));
  }

  pick<T>(choices: readonly T[]) {
    return choices[this.between(0, choices.length - 1)]!;
  }

  shuffle<T>(items: readonly T[]) {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]!);
  }
}
