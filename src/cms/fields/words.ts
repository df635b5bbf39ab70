import { NOT_ASCII, fold } from '../platform/fold.js';

/** In Node 20 the segmenter's time grows with the square of a string's length. */
const MAX_SEGMENTED_LENGTH = 200;

/** Longer words are told apart by this many characters. */
const MAX_WORD_LENGTH = 64;
const ASCII_WORD = /[a-z0-9]+/g;
const WORD = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu;
/** Curly quotes and dashes, which are all that most English text has beyond ASCII. */
const TYPOGRAPHY = /[\u00a0\u2010-\u2027]/g;
/** Folding turns `™` and a footnote's `¹` into letters and digits, which would join the word. */
const SIGN = /[^\0-\x7f](?<=\p{So}|\p{L}{3}[¹²³\u2070-\u2079])/gu;

/** Scripts that are written without spaces, for which ICU has a dictionary. */
const UNSPACED =
  /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]+/u;
const UNSPACED_RUNS = new RegExp(UNSPACED, 'gu');

/** Scripts in which a word takes particles or endings and otherwise stays as it is. */
const TAKES_ENDINGS =
  /^[\p{sc=Hangul}\p{sc=Han}\p{sc=Bengali}\p{sc=Tamil}\p{sc=Telugu}\p{sc=Kannada}\p{sc=Malayalam}\p{sc=Georgian}\p{sc=Armenian}]/u;

/** What may stand before a word within another: "and", "the", "in" and "to", or part of a compound. */
const LEADING_PART =
  /^(?:[وفبك](?=ال..)|و(?=لل..)|(?:ال|لل)(?=..)|[והבל](?=...)|\p{sc=Han}(?=\p{sc=Han}))/u;
/** No script before Hebrew's block has any. */
const HAS_LEADING_PARTS = /[^\0-\u058f\u2000-\u206f]/;

// The dictionaries go by script, so the locale only keeps the server's own from mattering.
const segmenter = new Intl.Segmenter('en', { granularity: 'word' });

const [icuMajor = 0, icuMinor = 0] = (process.versions.icu ?? '').split('.').map(Number);

/** Grows with ICU's version. Another version's dictionaries may split the same text differently. */
export const SEGMENTER_VERSION = icuMajor * 100 + icuMinor;

export const needsSegmenter = (text: string): boolean =>
  NOT_ASCII.test(text) && UNSPACED.test(text);

/** Whether a search for this word should also find longer ones that start with it. */
export const takesEndings = (word: string): boolean => TAKES_ENDINGS.test(word);

/**
 * A text's words, folded. They hold only letters, digits and marks, so none is query syntax.
 * Punctuation always ends a word, so that `avion` finds `l'avion`, where the segmenter sees one.
 */
export function wordsOf(text: string): string[] {
  const folded = NOT_ASCII.test(text)
    ? fold(text.replace(TYPOGRAPHY, ' ').replace(SIGN, ' $& '))
    : text.toLowerCase();
  const words = NOT_ASCII.test(folded) ? unicodeWordsOf(folded) : (folded.match(ASCII_WORD) ?? []);
  return words.some((word) => word.length > MAX_WORD_LENGTH)
    ? words.map((word) => firstCharacters(word, MAX_WORD_LENGTH))
    : words;
}

/** The words to index: also `مدرسة` for `والمدرسة`, and `学生` for `大学生`. */
export function indexedWordsOf(text: string): string[] {
  const words = wordsOf(text);
  if (!HAS_LEADING_PARTS.test(text)) return words;
  const indexed: string[] = [];
  for (let word of words) {
    indexed.push(word);
    for (let part; (part = LEADING_PART.exec(word));) {
      indexed.push((word = word.slice(part[0].length)));
    }
  }
  return indexed;
}

/**
 * The ways to read a search, each as its words. Half a word is in no dictionary and gets split, so
 * the last pieces are also tried as one.
 */
export function readingsOf(search: string): string[][] {
  const words = wordsOf(search);
  const readings = [words];
  for (const count of [2, 3]) {
    const pieces = words.slice(-count);
    const joined = pieces.join('');
    if (pieces.length === count && pieces.every(needsSegmenter) && fold(search).endsWith(joined)) {
      readings.push([...words.slice(0, -count), joined]);
    }
  }
  return readings;
}

function unicodeWordsOf(folded: string): string[] {
  if (!needsSegmenter(folded)) return folded.match(WORD) ?? [];
  const runs = folded.replace(UNSPACED_RUNS, ' $& ').match(WORD) ?? [];
  return runs.flatMap((run) => (needsSegmenter(run) ? segment(run) : run));
}

function segment(run: string): string[] {
  const words: string[] = [];
  for (let rest = run; rest !== '';) {
    const start = firstCharacters(rest, MAX_SEGMENTED_LENGTH);
    const found = Array.from(segmenter.segment(start), (each) => each.segment);
    // The cut may have changed the last few words, so the next round reads them again.
    const kept = start === rest ? found : found.slice(0, Math.max(1, found.length - 4));
    words.push(...kept);
    rest = rest.slice(kept.join('').length);
  }
  return words;
}

/** Never cuts a surrogate pair in two. */
export function firstCharacters(text: string, count: number): string {
  if (text.length <= count) return text;
  const start = text.slice(0, count);
  if (!/[\ud800-\udbff]/.test(start)) return start;
  let end = 0;
  for (let left = count; left > 0; left--) end += (text.codePointAt(end) ?? 0) > 0xffff ? 2 : 1;
  return text.slice(0, end);
}
