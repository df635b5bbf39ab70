import { isRecord } from '../../content-types/values/json.js';

/** JSON that goes into an answer as it is. It may be in pieces, so that large ones aren't copied. */
export class JsonText {
  readonly pieces: readonly string[];

  constructor(text: string | readonly string[]) {
    this.pieces = typeof text === 'string' ? [text] : text;
  }

  /** What `JSON.stringify` would write for a tree of plain objects and lists with texts in it. */
  static of(value: unknown): JsonText {
    const pieces: string[] = [];
    write(value, pieces);
    return new JsonText(pieces);
  }

  /** This object with one more member, which it must not have yet. */
  plus(name: string, value: unknown): JsonText {
    const pieces = this.pieces.slice(0, -1);
    const open = this.pieces.at(-1)?.slice(0, -1) ?? '';
    const isEmpty = pieces.length === 0 && open === '{';
    pieces.push(open, `${isEmpty ? '' : ','}${JSON.stringify(name)}:`);
    write(value, pieces);
    pieces.push('}');
    return new JsonText(pieces);
  }

  toString(): string {
    return this.pieces.join('');
  }

  /** Keeps `JSON.stringify` right, at the cost of parsing. */
  toJSON(): unknown {
    return JSON.parse(this.toString());
  }
}

function write(value: unknown, pieces: string[]): void {
  if (value instanceof JsonText) {
    for (const piece of value.pieces) pieces.push(piece);
  } else if (Array.isArray(value)) {
    pieces.push('[');
    value.forEach((item, at) => {
      if (at > 0) pieces.push(',');
      write(item, pieces);
    });
    pieces.push(']');
  } else if (isRecord(value)) {
    writeRecord(value, pieces);
  } else {
    pieces.push(JSON.stringify(value ?? null));
  }
}

/** Runs of plain members are left to `JSON.stringify`, which is several times as quick. */
function writeRecord(record: Record<string, unknown>, pieces: string[]): void {
  let separator = '{';
  let run: Record<string, unknown> | undefined;
  const endRun = (): void => {
    if (!run) return;
    pieces.push(separator + JSON.stringify(run).slice(1, -1));
    [run, separator] = [undefined, ','];
  };
  for (const name of Object.keys(record)) {
    const member = record[name];
    if (member === undefined) continue;
    if ((typeof member !== 'object' || member === null) && name !== '__proto__') {
      (run ??= {})[name] = member;
      continue;
    }
    endRun();
    pieces.push(`${separator}${JSON.stringify(name)}:`);
    separator = ',';
    write(member, pieces);
  }
  endRun();
  pieces.push(separator === '{' ? '{}' : '}');
}
