import { hash } from 'node:crypto';

/** A slot holds 96 bits of a value's digest, and then its row. Row 0 marks a free slot. */
const SLOT = 4;

/**
 * The unique values that a file's rows have had so far. It is a hash table in one typed array,
 * since a `Map` of a million values would double the process's memory.
 */
export class SeenValues {
  private slots = new Uint32Array(1024 * SLOT);
  private size = 0;

  /** Notes the value, or gives the earlier row that has it. */
  add(value: string, row: number): number | undefined {
    if (4 * this.size * SLOT >= 3 * this.slots.length) this.grow();
    const digest = hash('sha256', value, 'buffer');
    return this.put([digest.readUInt32LE(0), digest.readUInt32LE(4), digest.readUInt32LE(8), row]);
  }

  private put(entry: ArrayLike<number>): number | undefined {
    const { slots } = this;
    for (let at = ((entry[0] ?? 0) * SLOT) % slots.length; ; at = (at + SLOT) % slots.length) {
      const row = slots[at + 3];
      if (!row) {
        slots.set(entry, at);
        this.size++;
        return undefined;
      }
      if (slots[at] === entry[0] && slots[at + 1] === entry[1] && slots[at + 2] === entry[2])
        return row;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Uint32Array(2 * old.length);
    this.size = 0;
    for (let at = 0; at < old.length; at += SLOT)
      if (old[at + 3]) this.put(old.subarray(at, at + SLOT));
  }
}
