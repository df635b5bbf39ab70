/**
 * A start that follows a backtick, or is never closed, is only spoken of. An unclosed one still
 * matches, up to the end, which keeps the time linear.
 */
const HIDDEN = /(?<!`)(?:<!--[^]*?(?:-->|$)|<(script|style)[\s>][^]*?(?:<\/\1>|$))/gi;
const CLOSED = /(?:-->|<\/(?:script|style)>)$/i;
/** No part of it passes a `<`, which keeps the time linear. */
const TAG = /<\/?([a-z][a-z\d-]*)(?:[\s/][^<>"']*(?:(?:"[^"<]*"|'[^'<]*')[^<>"']*){0,100})?>/gi;
const LINK_TARGET = /\]\([^()\s]*(?: "[^"()]*")?\)/g;
const ENTITY = /&(?:#(\d{1,7})|#x([\da-f]{1,6})|([a-z][a-z\d]{1,30}));/gi;
const LETTER_ENTITY = /^([a-z]{1,2})(?:acute|grave|circ|uml|tilde|cedil|ring|slash|caron|lig)$/i;

/** These can stand inside a word. Any other tag ends one. */
const INLINE_TAGS = new Set(
  'a abbr b code del em i ins mark s small span strong sub sup u wbr'.split(' '),
);

/** What a reader sees of HTML or Markdown, near enough to find its words. */
export function withoutMarkup(text: string): string {
  return text
    .replace(HIDDEN, (part) => (CLOSED.test(part) ? ' ' : part))
    .replace(TAG, (_, name: string) => (INLINE_TAGS.has(name.toLowerCase()) ? '' : ' '))
    .replace(LINK_TARGET, '] ')
    .replace(ENTITY, (_, decimal?: string, hex?: string, name?: string) =>
      name ? letterNamed(name) : character(decimal ? Number(decimal) : parseInt(hex ?? '', 16)),
    );
}

/** Accents are folded away later, so the bare letter will do. Other entities are not letters. */
function letterNamed(name: string): string {
  if (name === 'shy') return '';
  return name === 'szlig' ? 'ß' : (LETTER_ENTITY.exec(name)?.[1] ?? ' ');
}

function character(codePoint: number): string {
  const isSurrogate = codePoint >= 0xd800 && codePoint <= 0xdfff;
  return codePoint > 0 && codePoint <= 0x10ffff && !isSurrogate
    ? String.fromCodePoint(codePoint)
    : ' ';
}
