import { randomUUID } from 'node:crypto';

/** Stands for a text while `JSON.stringify` runs. It is never sent, so no user's value can equal it. */
const PLACEHOLDER = randomUUID();

/** The texts that the running `JsonText.of` has met, in order. */
let collected: JsonText[] | undefined;

/** JSON that goes into a response unparsed. It may be in pieces, so that large ones aren't copied. */
export class JsonText {
  readonly pieces: readonly string[];

  constructor(text: string | readonly string[]) {
    this.pieces = typeof text === 'string' ? [text] : text;
  }

  /** `JSON.stringify` for a value that has texts in it. Node 20 has no `JSON.rawJSON`. */
  static of(value: unknown): JsonText {
    const texts: JsonText[] = (collected = []);
    try {
      const pieces: string[] = [];
      const between = JSON.stringify(value ?? null).split(`"${PLACEHOLDER}"`);
      for (const [at, json] of between.entries()) {
        if (json) pieces.push(json);
        for (const piece of texts[at]?.pieces ?? []) pieces.push(piece);
      }
      return new JsonText(pieces);
    } finally {
      collected = undefined;
    }
  }

  /** An object of these members, each of which is JSON already. Their names need no escapes. */
  static fromMembers(members: Iterable<readonly [string, string | JsonText]>): JsonText {
    const pieces: string[] = [];
    let [open, comma] = ['{', ''];
    for (const [name, value] of members) {
      open += `${comma}"${name}":`;
      comma = ',';
      if (typeof value === 'string') {
        open += value;
      } else {
        pieces.push(open);
        for (const piece of value.pieces) pieces.push(piece);
        open = '';
      }
    }
    pieces.push(`${open}}`);
    return new JsonText(pieces);
  }

  static fromItems(items: readonly JsonText[]): JsonText {
    const pieces = ['['];
    for (const [at, item] of items.entries()) {
      if (at > 0) pieces.push(',');
      for (const piece of item.pieces) pieces.push(piece);
    }
    pieces.push(']');
    return new JsonText(pieces);
  }

  toString(): string {
    return this.pieces.join('');
  }

  /** Outside `JsonText.of`, it keeps `JSON.stringify` right at the cost of parsing. */
  toJSON(): unknown {
    return collected?.push(this) ? PLACEHOLDER : JSON.parse(this.toString());
  }
}
