import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { richText } from './types/rich-text.js';
import { indexedWordsOf, wordsOf } from './words.js';

const wordsOfRichText = (source: string) => wordsOf(richText.searchText!(source)).join(' ');

describe('words', () => {
  it('have only letters, digits and marks, which are no query syntax', () => {
    const check = (piece: string, count: number) => {
      for (const word of indexedWordsOf(richText.searchText!(piece.repeat(count)))) {
        expect(word).toMatch(/^[\p{L}\p{N}\p{M}]{1,64}$/u);
      }
    };
    fc.assert(fc.property(fc.string({ unit: 'binary' }), fc.constantFrom(1, 20), check), {
      seed: 1,
      numRuns: 500,
      examples: [['ﷺ😀𐐀𠮷', 300]],
    });
  });

  it.each(['我们明天去北京参观博物馆𠮷', 'ฉันชอบอ่านหนังสือที่ห้องสมุดของโรงเรียน'])(
    'of a long run of %s are those that the segmenter finds in the whole',
    (sentence) => {
      const run = sentence.repeat(100);
      const whole = new Intl.Segmenter('en', { granularity: 'word' }).segment(run);
      expect(wordsOf(run)).toEqual(Array.from(whole, ({ segment }) => segment));
    },
  );
});

describe('rich text', () => {
  it.each([
    ['&Theta;άλασσα &Zcaron;ilina &#x4e0a;&#28023; AT&T', 'θαλασσα zilina 上海 at t'],
    ['Acme&trade; Widget<sup>1</sup> 9 m<sup>2</sup>', 'acme tm widget 1 9 m2'],
    ['<ruby>東<rp>(</rp><rt>とう</rt>京<rt>きょう</ruby>', '東京'],
    ['<!DOCTYPE html><STYLE>p > b {}</STYLE><o:p>a</o:p><br/>b<!-- <i>c</i> -->', 'a b'],
    ['<script>if (a<b) write("</p>")</script>shown', 'shown'],
    ['&lt;script&gt;shown&lt;/script&gt;', 'script shown script'],
    ['if a<b then <b>c</b>, ask <ann@example.com>', 'if a b then c ask ann example com'],
    ['<a href="open>still found', 'href open still found'],
  ])('%s has the words %s', (source, words) => expect(wordsOfRichText(source)).toBe(words));

  it.each(['<a ', '<a "', "<a b='c' ", '<!--', '<script ', '<div>', '](', '&a'])(
    'is read past a megabyte of unclosed %s',
    (piece) => {
      for (const text of [piece.repeat(250_000), `<a ${piece.slice(1).repeat(250_000)}`]) {
        expect(richText.searchText!(`kept ${text} too`)).toMatch(/^kept [^]* too\s*$/);
      }
    },
  );
});
