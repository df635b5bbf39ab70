import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import * as cursors from './cursor.js';

const ID = '01900000-0000-7000-8000-000000000000';
const CURSOR = 'MTowMTkwMDAwMC0wMDAwLTcwMDAtODAwMC0wMDAwMDAwMDAwMDA';

const SORTED = { sort: ['-price', 'title'], keys: ['bff0000000000000', null], id: ID };
const SORTED_CURSOR =
  'MjpbWyItcHJpY2UiLCJ0aXRsZSJdLFsiYmZmMDAwMDAwMDAwMDAwMCIsbnVsbF0sIjAxOTAwMDAwLTAwMDAtNzAwMC04MDAwLTAwMDAwMDAwMDAwMCJd';

const encodeCursor = (id: string) => cursors.encodeCursor({ sort: [], keys: [], id });
const decodeCursor = (cursor: string) => cursors.decodeCursor(cursor).id;

describe('cursors', () => {
  it('keep the form that clients hold', () => {
    expect([encodeCursor(ID), decodeCursor(CURSOR)]).toEqual([CURSOR, ID]);
    expect(cursors.encodeCursor(SORTED)).toBe(SORTED_CURSOR);
    expect(cursors.decodeCursor(SORTED_CURSOR)).toEqual(SORTED);
  });

  it.each([ID, CURSOR.slice(0, -2), `${CURSOR}!`, Buffer.from(`2:${ID}`).toString('base64url')])(
    'refuse %s',
    (cursor) =>
      expect(() => decodeCursor(cursor)).toThrow(expect.objectContaining({ status: 422 })),
  );

  it('give back any id', () => {
    fc.assert(
      fc.property(fc.uuid(), (id) => decodeCursor(encodeCursor(id)) === id),
      { seed: 1 },
    );
  });

  it('give the one id that they spell, or a 422 that names the parameter', () => {
    const anyText = fc.string({ unit: 'binary' });
    const edited = fc
      .tuple(fc.uuid().map(encodeCursor), fc.nat(52), fc.nat(2), fc.string({ maxLength: 2 }))
      .map(([cursor, at, cut, text]) => cursor.slice(0, at) + text + cursor.slice(at + cut));
    const encoded = anyText.map(encodeCursor);
    const long = anyText.map((text) => CURSOR + text.repeat(10_000));
    const kinds = new Set<string>();
    fc.assert(
      fc.property(fc.oneof(anyText, edited, encoded, long), (cursor) => {
        let id: string;
        try {
          id = decodeCursor(cursor);
        } catch (error) {
          expect(error).toMatchObject({ status: 422, errors: [{ field: 'cursor' }] });
          kinds.add('refused');
          return;
        }
        expect(id).toMatch(/^[\da-f-]{36}$/);
        expect(encodeCursor(id)).toBe(cursor);
        kinds.add('read');
      }),
      { seed: 1, numRuns: 1000 },
    );
    expect(kinds.size).toBe(2);
  });
});
