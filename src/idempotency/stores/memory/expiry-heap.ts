/** What an `ExpiryHeap` holds. The heap keeps `heapIndex` current. */
export interface Expiring {
  readonly expiresAt: number;
  heapIndex: number;
}

/** A binary min-heap by expiry that can also move or remove any item, in O(log n). */
export class ExpiryHeap<T extends Expiring> {
  private readonly items: T[] = [];

  get size(): number {
    return this.items.length;
  }

  /** The item that expired first, if any has. */
  expired(now: number): T | undefined {
    const [soonest] = this.items;
    return soonest && soonest.expiresAt <= now ? soonest : undefined;
  }

  add(item: T): void {
    item.heapIndex = this.items.push(item) - 1;
    this.reorder(item);
  }

  remove(item: T): void {
    const last = this.items.pop();
    if (!last || last === item) return;
    this.place(last, item.heapIndex);
    this.reorder(last);
  }

  /** Call it after changing the item's `expiresAt`. */
  reorder(item: T): void {
    for (let other = this.misplaced(item); other; other = this.misplaced(item)) {
      const { heapIndex } = item;
      this.place(item, other.heapIndex);
      this.place(other, heapIndex);
    }
  }

  /** The parent or child with which the item must change places, if any. */
  private misplaced({ heapIndex, expiresAt }: T): T | undefined {
    const parent = heapIndex > 0 ? this.items[(heapIndex - 1) >> 1] : undefined;
    if (parent && parent.expiresAt > expiresAt) return parent;
    const left = this.items[2 * heapIndex + 1];
    const right = this.items[2 * heapIndex + 2];
    const child = left && right && right.expiresAt < left.expiresAt ? right : left;
    return child && child.expiresAt < expiresAt ? child : undefined;
  }

  private place(item: T, index: number): void {
    this.items[index] = item;
    item.heapIndex = index;
  }
}
