import { describe, expect, it } from '@jest/globals';
import { decodeCursor, encodeCursor } from './cursor.js';

const ID = '01900000-0000-7000-8000-000000000000';
const CURSOR = 'MTowMTkwMDAwMC0wMDAwLTcwMDAtODAwMC0wMDAwMDAwMDAwMDA';

describe('cursors', () => {
  it('keep the form that clients hold', () => {
    expect([encodeCursor(ID), decodeCursor(CURSOR)]).toEqual([CURSOR, ID]);
  });

  it.each([ID, CURSOR.slice(0, -2), `${CURSOR}!`, Buffer.from(`2:${ID}`).toString('base64url')])(
    'refuse %s',
    (cursor) =>
      expect(() => decodeCursor(cursor)).toThrow(expect.objectContaining({ status: 422 })),
  );
});
