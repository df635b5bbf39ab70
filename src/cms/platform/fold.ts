export const NOT_ASCII = /[^\0-\x7f]/;

/** Marks that writers may leave out. The vowel signs of Indic scripts and Thai are not among them. */
const OPTIONAL_MARKS = [
  // Accents and Arabic vowels, but not the voicing marks of kana.
  /(?![\u3099-\u309a])\p{sc=Inherited}/u,
  /(?=\p{M})[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Samaritan}\p{sc=Cyrillic}]/u,
  // Arabic's stretching stroke, and the nukta of each Indic script.
  /\u0640|\u093c|\u09bc|\u0a3c|\u0abc|\u0b3c|\u0c3c|\u0cbc/u,
  // Soft hyphens, joiners and direction marks. A zero-width space separates words, so it stays.
  /(?!\u200b)\p{Default_Ignorable_Code_Point}/u,
].map(({ source }) => source);

/** Letters that Unicode doesn't decompose, and what people type in their place. */
const SPELLINGS = new Map([
  ...pairs('ß:ss æ:ae œ:oe ø:o đ:d ħ:h ı:i ł:l ς:σ'),
  ...pairs("ʼ:' ʻ:'"),
  ...pairs('ך:כ ם:מ ן:נ ף:פ ץ:צ'),
  ...pairs('ٱ:ا ى:ي ی:ي ک:ك ة:ه'),
  ...pairs('\u0901:\u0902'),
  // NFKD splits the vowel AM of Thai and Lao, and NFC doesn't join it. Dictionaries have it whole.
  ...pairs('\u0e4d\u0e32:\u0e33 \u0ecd\u0eb2:\u0eb3'),
  ...['٠١٢٣٤٥٦٧٨٩', '۰۱۲۳۴۵۶۷۸۹'].flatMap((digits) =>
    Array.from(digits, (digit, value): [string, string] => [digit, String(value)]),
  ),
]);

/** The look-ahead passes over ASCII quickly, which halves the time for mostly English text. */
const FOLDED = new RegExp(
  `(?=[^\\0-\\x7f])(?:${[...SPELLINGS.keys(), ...OPTIONAL_MARKS].join('|')})`,
  'gu',
);

function pairs(list: string): [string, string][] {
  return list.split(' ').map((pair) => pair.split(':') as [string, string]);
}

/**
 * Text without letter case or optional marks, which the databases disagree on. Its results are
 * stored, for entries and for files, so a change to it needs a migration that makes them again.
 */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  return text
    .normalize('NFKD')
    .toLowerCase()
    .replace(FOLDED, (found) => SPELLINGS.get(found) ?? '')
    .normalize('NFC');
}
