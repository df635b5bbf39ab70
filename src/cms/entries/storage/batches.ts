/** Keeps a statement's parameters far below what either engine takes. */
const BATCH_SIZE = 1000;

export function* inBatches<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += BATCH_SIZE) yield items.slice(at, at + BATCH_SIZE);
}
