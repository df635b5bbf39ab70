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
