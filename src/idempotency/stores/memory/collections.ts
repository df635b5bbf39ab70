/** A value's place in a `Chain`. */
export interface Link<T> {
  readonly value: T;
  older?: Link<T>;
  newer?: Link<T>;
}

/**
 * Values in the order of their arrival, with every change in O(1). A `Set` keeps that order too,
 * but can't be read from its end, and reading its front gets slow after many deletions.
 */
export class Chain<T> {
  size = 0;
  private first?: Link<T>;
  private last?: Link<T>;

  get oldest(): T | undefined {
    return this.first?.value;
  }

  append(value: T): Link<T> {
    const link: Link<T> = { value, older: this.last, newer: undefined };
    if (this.last) this.last.newer = link;
    else this.first = link;
    this.last = link;
    this.size++;
    return link;
  }

  remove({ older, newer }: Link<T>): void {
    if (older) older.newer = newer;
    else this.first = newer;
    if (newer) newer.older = older;
    else this.last = older;
    this.size--;
  }

  *newestFirst(): Generator<T> {
    for (let link = this.last; link; link = link.older) yield link.value;
  }
}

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
