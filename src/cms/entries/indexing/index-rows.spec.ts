import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { ContentType } from '../../content-types/content-type.model.js';
import { number } from '../../fields/types/number.js';
import { textSortKey } from '../../fields/types/text.js';
import { Yielder } from '../../platform/yielder.js';
import { IndexRows } from './index-rows.js';
import { placeOf } from './layout.js';

const SEED = { seed: 1, numRuns: 1000 };
const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

describe('index rows', () => {
  it('keep the form that is stored', async () => {
    const fields = [
      { name: 'note', field_type: 'text', private: true },
      { name: 'title', field_type: 'text' },
      { name: 'body', field_type: 'rich_text' },
      { name: 'price', field_type: 'number', indexed: true },
      { name: 'at', field_type: 'datetime' },
    ];
    const data = JSON.stringify({
      note: 'hush café',
      title: 'Café',
      body: '<p>tea, tea and Tea</p>',
      price: 1,
      at: '2030-01-31T09:30:00.000Z',
      removed: 'unread',
    });
    const rows = new IndexRows({ id: 'type', fields } as unknown as ContentType, new Yielder());
    expect(await rows.of({ id: 'entry', data })).toEqual({
      index: {
        entry_id: 'entry',
        scope: '1303',
        segmenter: 0,
        terms: ' acafe tcafe atea aand rtea phush',
        sort_keys:
          '{"title":"cafe","body":"<p>tea, tea and tea</p>","price":"bff0000000000000",' +
          '"at":"2030-01-31T09:30:00.000","note":"hush cafe"}',
      },
      order: [
        {
          entry_id: 'entry',
          field_key: 'WiTCW9XfRC61g0pm',
          ascending: '1bff0000000000000',
          descending: `19d9999${'cf'.repeat(13)}z`,
        },
      ],
    });
  });

  it('sort numbers by value', () => {
    const double = fc.double({ noNaN: true, noDefaultInfinity: true });
    const keeps = (a: number, b: number) =>
      byBytes(number.sortKey!(a), number.sortKey!(b)) === Number(a > b) - Number(a < b);
    fc.assert(fc.property(double, double, keeps), { ...SEED, examples: [[0, -0]] });
  });

  it('place keys in either direction, with no value last', () => {
    const key = fc.string({
      unit: fc.constantFrom('\x01', 'a', 'b', 'é', '\uffff', '😀'),
      maxLength: 3,
    });
    const check = (a: string, b: string, descending: boolean) => {
      const order = byBytes(placeOf(a, descending), placeOf(b, descending));
      expect(order).toBe(descending ? byBytes(b, a) : byBytes(a, b));
      expect(byBytes(placeOf(a, descending), placeOf(null, descending))).toBe(-1);
    };
    fc.assert(fc.property(key, key, fc.boolean(), check), SEED);
  });

  it('have keys that fit an index', () => {
    const fits = (piece: string) => placeOf(textSortKey(piece.repeat(300)), true).length < 2100;
    fc.assert(fc.property(fc.string({ unit: 'binary' }), fits), { ...SEED, examples: [['ﷺ😀𐐀']] });
  });
});
