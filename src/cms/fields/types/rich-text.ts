import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';
import type { FieldHandler } from '../field-handler.js';
import { asText, text } from './text.js';

/** In Markdown, a `<` after a backtick, in `a<b` or in `<ann@example.com>` starts no tag. */
const LITERAL_BRACKET = /<(?:(?<=`<)|(?![!?]|\/?[a-z][a-z\d-]*(?::[a-z]+)?(?:[\s/][^<>]*)?>))/gi;
const MARKDOWN_LINK_TARGET = /\]\([^()\s]*(?: "[^"()]*")?\)/g;

/** These can stand inside a word. Any other tag ends one. */
const INLINE_TAGS = new Set(
  'a abbr b code del em font i ins mark rb rp rt ruby s small span strong sub sup u wbr'.split(' '),
);
/** Their content is not part of the text. `rt` and `rp` hold a pronunciation, inside a word. */
const HIDDEN_TAGS = new Set(['script', 'style', 'rt', 'rp']);

/** Rich text is HTML or Markdown, and is searched by what a reader sees of it. */
export const richText: FieldHandler = {
  ...text,
  searchText(value) {
    const source = asText(value);
    const hasHtml = source.includes('<') || source.includes('&');
    const visible = hasHtml ? new VisibleText(source.replace(LITERAL_BRACKET, ' ')).read() : source;
    return visible.replace(MARKDOWN_LINK_TARGET, '] ');
  },
};

/**
 * Collects the text of HTML. It listens to the tokenizer, since the parser's stack of open tags
 * takes time in the square of their number.
 */
class VisibleText implements TokenizerCallbacks {
  private text = '';
  /** Where the last piece of text, whole tag or closed comment ended. */
  private readUpTo = 0;
  private isHidden = false;

  constructor(private readonly html: string) {}

  /** A script, comment or tag that is never closed counts as text, so that it hides no words. */
  read(): string {
    const tokenizer = new Tokenizer({}, this);
    tokenizer.write(this.html);
    tokenizer.end();
    return `${this.text} ${this.html.slice(this.readUpTo)}`;
  }

  ontext(start: number, end: number): void {
    this.append(this.html.slice(start, end), end);
  }

  ontextentity(codePoint: number, end: number): void {
    this.append(String.fromCodePoint(codePoint), end);
  }

  onopentagname(start: number, end: number): void {
    const name = this.html.slice(start, end).toLowerCase();
    // After a word, a superscript is a footnote or a sign. In `m<sup>2</sup>` it belongs to it.
    const isNote =
      name === 'sup' && /\p{L}{3}<$/u.test(this.html.slice(Math.max(0, start - 4), start));
    this.append(INLINE_TAGS.has(name) && !isNote ? '' : ' ', end);
    this.isHidden ||= HIDDEN_TAGS.has(name);
  }

  onclosetag(start: number, end: number): void {
    this.isHidden = false;
    this.append(INLINE_TAGS.has(this.html.slice(start, end).toLowerCase()) ? '' : ' ', end);
  }

  onopentagend(end: number): void {
    this.append('', end);
  }

  onselfclosingtag(end: number): void {
    this.append('', end);
  }

  oncomment(_start: number, end: number): void {
    if (end < this.html.length) this.append('', end);
  }

  ondeclaration(_start: number, end: number): void {
    this.append('', end);
  }

  onattribdata = ignore;
  onattribentity = ignore;
  onattribend = ignore;
  onattribname = ignore;
  oncdata = ignore;
  onprocessinginstruction = ignore;
  onend = ignore;

  private append(text: string, end: number): void {
    if (this.isHidden) return;
    this.text += text;
    this.readUpTo = end;
  }
}

function ignore(): void {
  // Attributes and instructions hold nothing that a reader sees.
}
