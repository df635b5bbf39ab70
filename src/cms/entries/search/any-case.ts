/** No letter beyond this one has a case. */
const LAST_CASED = 0x1e943;

let variantsByLetter: Map<string, string> | undefined;

/** The same for all cases of a letter, such as `Σ`, `σ` and `ς`. */
function caseless(letter: string): string {
  return letter.toLowerCase().toUpperCase().replace('\u0307', '');
}

function listVariants(): Map<string, string> {
  const variants = new Map<string, string>();
  for (let codePoint = 0; codePoint <= LAST_CASED; codePoint++) {
    const letter = String.fromCodePoint(codePoint);
    if (!/\p{Changes_When_Casemapped}/u.test(letter)) continue;
    variants.set(caseless(letter), (variants.get(caseless(letter)) ?? '') + letter);
  }
  return variants;
}

/**
 * A pattern for text in any letter case, with each letter's cases listed in brackets. SQLite knows
 * the case of ASCII only, and PostgreSQL's knowledge depends on its locale.
 */
function anyCase(text: string, escape: (character: string) => string): string {
  const variants = (variantsByLetter ??= listVariants());
  return Array.from(text, (character) => {
    const cases = variants.get(caseless(character));
    return cases ? `[${cases}]` : escape(character);
  }).join('');
}

export const globContaining = (text: string): string =>
  `*${anyCase(text, (character) => character.replace(/[*?[]/, '[$&]'))}*`;

export const regexContaining = (text: string): string =>
  anyCase(text, (character) => character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
