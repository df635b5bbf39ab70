/** Controls and space (our separators), hash tag braces, `%`, and what UTF-8 can't carry. */
const RESERVED = /[\0- %{}\p{Surrogate}]/u;
const EVERY_RESERVED = new RegExp(RESERVED, 'gu');

/** Writes each reserved character as `%` and four hex digits, so that no two texts meet. */
export function escapeText(text: string): string {
  if (!RESERVED.test(text)) return text;
  return text.replace(
    EVERY_RESERVED,
    (character) => `%${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function unescapeText(escaped: string): string {
  if (!escaped.includes('%')) return escaped;
  return escaped.replace(/%([0-9a-f]{4})/g, (_, hex: string) =>
    String.fromCharCode(parseInt(hex, 16)),
  );
}
