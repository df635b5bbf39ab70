/** Keeps a statement's parameters far below what either engine takes. */
export const BATCH_ITEMS = 1000;
const BATCH_BYTES = 2 ** 20;

/** Bounds each batch by its items and by their bytes. An item that is too large goes alone. */
export function* inBatches<T>(
  items: Iterable<T>,
  bytesOf: (item: T) => number = () => 0,
): Generator<T[]> {
  let batch: T[] = [];
  let bytes = 0;
  for (const item of items) {
    const size = bytesOf(item);
    if (batch.length === BATCH_ITEMS || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      batch = [];
      bytes = 0;
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

export function* inGroupsOf<T>(size: number, items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}
