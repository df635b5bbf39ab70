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

  /** This object with one more member, which it must not have yet. */
  plus(name: string, value: unknown): JsonText {
    const start = this.pieces.slice(0, -1);
    const open = this.pieces.at(-1)?.slice(0, -1) ?? '';
    const comma = start.length === 0 && open === '{' ? '' : ',';
    const member = `${comma}${JSON.stringify(name)}:`;
    return new JsonText([...start, open, member, ...JsonText.of(value).pieces, '}']);
  }

  toString(): string {
    return this.pieces.join('');
  }

  /** Outside `JsonText.of`, it keeps `JSON.stringify` right at the cost of parsing. */
  toJSON(): unknown {
    return collected?.push(this) ? PLACEHOLDER : JSON.parse(this.toString());
  }
}
