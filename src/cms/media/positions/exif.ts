import { CannotClean, type Finder, type Patch, type Scan } from './scan.js';

const [EXIF_DIRECTORY, GPS_DIRECTORY, MAKER_NOTE] = [0x8769, 0x8825, 0x927c];
/** Latitude, longitude, those of the destination, and the area's name. */
const POSITION_TAGS = [0x02, 0x04, 0x14, 0x16, 0x1c];
const LAST_GPS_TAG = 0x1f;
/** The bytes of one value, by the number of its type. */
const TYPE_BYTES = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4];
const ENTRY_BYTES = 12;
const MAX_ENTRIES = 1000;

interface Entry {
  readonly tag: number;
  readonly bytes: number;
  /** Of the value, from the file's start. A value of up to four bytes is in the entry instead. */
  readonly start: number;
}

interface Directory {
  readonly start: number;
  readonly entries: Entry[];
  readonly next: number;
}

/** EXIF is a TIFF structure. Only its GPS directory goes, so orientation and copyright stay. */
export const exif: Finder = {
  signature: /II\*\0|MM\0\*/g,
  async inspect(scan, base, [signature]) {
    const tiff = new TiffReader(scan, base, signature.startsWith('II'));
    const entries = await tiff.allEntries();
    const patches: Patch[] = [];
    for (const { tag, start, bytes } of entries) {
      if (tag === GPS_DIRECTORY && bytes === 4 && start !== base) {
        patches.push(...blankGps(await tiff.directoryAt(start)));
      }
    }
    if (patches.length === 0) return [];
    for (const note of entries.filter(({ tag }) => tag === MAKER_NOTE)) {
      // Some makers repeat the place in their note. Apple's has none, and holds the HDR brightness.
      const isApple = (await scan.read(note.start, 9)).toString() === 'Apple iOS';
      if (!isApple) patches.push(...blankValue(note));
    }
    return patches;
  },
};

function blankGps({ start, entries }: Directory): Patch[] {
  if (!entries.some(({ tag }) => POSITION_TAGS.includes(tag))) return [];
  if (entries.some(({ tag, bytes }) => tag <= LAST_GPS_TAG && bytes > 4096)) {
    throw new CannotClean('its camera data is damaged. Export it again');
  }
  const values = entries.filter(({ tag }) => tag <= LAST_GPS_TAG).flatMap(blankValue);
  return [...values, [start, 2 + entries.length * ENTRY_BYTES, '\0']];
}

const blankValue = ({ start, bytes }: Entry): Patch[] => (bytes > 4 ? [[start, bytes, '\0']] : []);

class TiffReader {
  constructor(
    private readonly scan: Scan,
    private readonly base: number,
    private readonly isLittleEndian: boolean,
  ) {}

  /** Those of every page, and of each page's EXIF directory. */
  async allEntries(): Promise<Entry[]> {
    const all: Entry[] = [];
    const starts = new Set([this.base + this.number(await this.scan.read(this.base, 8), 4, 4)]);
    for (const start of starts) {
      if (start === this.base) continue;
      const { entries, next } = await this.directoryAt(start);
      starts.add(next);
      for (const entry of entries) {
        if (entry.tag === EXIF_DIRECTORY) starts.add(entry.start);
        if (entry.tag === GPS_DIRECTORY || entry.tag === MAKER_NOTE) all.push(entry);
      }
    }
    return all;
  }

  /** It has no entries where the bytes are not a directory, as after a signature met by chance. */
  async directoryAt(start: number): Promise<Directory> {
    const count = this.number(await this.scan.read(start, 2), 0, 2);
    if (count === 0 || count > MAX_ENTRIES) return { start, entries: [], next: this.base };
    const table = await this.scan.read(start + 2, count * ENTRY_BYTES + 4);
    const entries = Array.from({ length: count }, (_, index) => {
      const at = index * ENTRY_BYTES;
      const valueBytes = TYPE_BYTES[this.number(table, at + 2, 2)] ?? 0;
      return {
        tag: this.number(table, at, 2),
        bytes: valueBytes * this.number(table, at + 4, 4),
        start: this.base + this.number(table, at + 8, 4),
      };
    });
    return { start, entries, next: this.base + this.number(table, count * ENTRY_BYTES, 4) };
  }

  /** Zero past the end of a file that is cut off. */
  private number(bytes: Buffer, at: number, length: number): number {
    if (at + length > bytes.length) return 0;
    return this.isLittleEndian ? bytes.readUIntLE(at, length) : bytes.readUIntBE(at, length);
  }
}
