/** Longer words are told apart by this many characters. */
const MAX_WORD_LENGTH = 64;

const NOT_ASCII = /[^\0-\x7f]/;
const ACCENTS = /[\u0300-\u036f]/g;

/** Letters that Unicode doesn't take apart, as people type them without their key. */
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  đ: 'd',
  ħ: 'h',
  ı: 'i',
  ł: 'l',
  ς: 'σ',
};
const SPECIAL_LETTERS = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');

const SOFT_HYPHEN = '\u00ad';
const ASCII_WORD = /[a-z0-9]+/g;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** These scripts have no spaces, so each character counts as a word. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** Text without letter case or accents. It is done here because the databases disagree on both. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize('NFC');
}

/** A text's words, folded. They hold only letters, digits and marks, so none is query syntax. */
export function wordsOf(text: string): string[] {
  const folded = fold(text).replaceAll(SOFT_HYPHEN, '');
  const words = NOT_ASCII.test(folded)
    ? folded.replace(UNSPACED, ' $& ').match(WORD)
    : folded.match(ASCII_WORD);
  return words?.map((word) => firstCharacters(word, MAX_WORD_LENGTH)) ?? [];
}

/** Never cuts a surrogate pair in two. */
export function firstCharacters(text: string, count: number): string {
  if (text.length <= count) return text;
  let end = 0;
  for (let left = count; left > 0; left--) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, end);
}
