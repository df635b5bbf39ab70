import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { mergeLists } from './diff.js';

/** Each letter is an item. A clash reads `[base|mine|theirs]`. */
const merge = (base: string, mine: string, theirs: string) =>
  mergeLists({ base: [...base], mine: [...mine], theirs: [...theirs] })
    .map((each) =>
      'items' in each
        ? each.items.join('')
        : `[${[each.base, each.mine, each.theirs].map((side) => side.join('')).join('|')}]`,
    )
    .join('');

describe('merging two edits of a list', () => {
  it.each([
    ['edits of neighbours', 'abc', 'Abc', 'aBc', 'ABc'],
    ['an insertion beside an edit', 'abc', 'axbc', 'aBc', 'axBc'],
    ['a removal beside an edit', 'abc', 'ac', 'abC', 'aC'],
    ['a move and an edit of one item', 'abc', 'bca', 'Abc', 'bcA'],
    ['the same edit twice', 'abc', 'aBc', 'aBcd', 'aBcd'],
    ['one shared item among several', 'abc', 'AXc', 'aYC', 'A[b|X|Y]C'],
    ['a removal of an edited item', 'abc', 'ac', 'aBc', 'a[b||B]c'],
    ['two insertions at one place', 'ab', 'abx', 'aby', 'ab[|x|y]'],
    ['one item moved to two places', 'abcde', 'bcade', 'bcdea', '[abcde|bcade|bcdea]'],
  ])('%s', (_, base, mine, theirs, merged) => expect(merge(base, mine, theirs)).toBe(merged));

  it('keeps all that either side wrote, and nothing that either removed', () => {
    const change = fc.record({
      side: fc.constantFrom('mine', 'theirs'),
      kind: fc.constantFrom('keep', 'edit', 'remove'),
    });
    const property = fc.property(fc.array(change, { maxLength: 12 }), (changes) => {
      const version = (sides: string[]) =>
        changes.flatMap(({ side, kind }, at) => {
          if (kind === 'keep' || !sides.includes(side)) return [`${at}`];
          return kind === 'edit' ? [`${at} by ${side}`] : [];
        });
      const lists = { base: version([]), mine: version(['mine']), theirs: version(['theirs']) };
      const merged = mergeLists(lists).flatMap((each) => ('items' in each ? each.items : [each]));
      expect(merged).toEqual(version(['mine', 'theirs']));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
