import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { parseHtml, splitHtml, textOf } from './html.js';

describe('HTML as data', () => {
  it('is cut at its top-level blocks', () => {
    const blocks = [
      'Loose <b>text</b>',
      '<p>One<br>two</p>\n',
      '<ul><li><p>A</p></li></ul>',
      '<hr />',
      '<p>Open',
      '<h2>End</h2>',
    ];
    expect(splitHtml(blocks.join(''))).toEqual(blocks);
  });

  it('loses no character when it is cut, however broken it is', () => {
    const piece = fc.constantFrom(
      '<p>',
      '</p>',
      '<li>',
      '</ul>',
      '</br>',
      '<hr>',
      '<',
      '&amp;',
      'a',
      '\n',
      '<!--',
      '-->',
      '<b',
    );
    const property = fc.property(fc.array(piece), (pieces) => {
      expect(splitHtml(pieces.join('')).join('')).toBe(pieces.join(''));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  it('can be walked however deep it is', () => {
    expect(parseHtml(`${'<div>'.repeat(20_000)}deep`).map(textOf)).toEqual(['deep']);
  });
});
