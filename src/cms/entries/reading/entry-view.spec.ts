import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { JsonText } from '../json/json-text.js';
import { toEntryDto, toList } from './entry-view.js';

const time = fc.date({ noInvalidDate: true }).map((date) => date.toISOString());
const entry = fc.record({
  id: fc.uuid(),
  status: fc.constantFrom('draft', 'published'),
  version: fc.nat(),
  data: fc.dictionary(fc.constantFrom('a', 'b'), fc.jsonValue()).map((o) => JSON.stringify(o)),
  pending: fc.record({
    hasDraft: fc.boolean(),
    schedule: fc.option(fc.record({ publishAt: time, userId: fc.uuid() }), { nil: undefined }),
    publishError: fc.option(fc.string({ unit: 'binary' }), { nil: undefined }),
  }),
  createdAt: time,
  updatedAt: time,
});

describe('a list of entries', () => {
  it('is spelled as its entries are one by one', () => {
    fc.assert(
      fc.property(fc.array(entry), fc.boolean(), (entries, with_draft_publish) => {
        const type: any = { name: 'post', fields: [], with_draft_publish };
        const answers = entries.map((each) => toEntryDto(type, each, new Map()));
        expect(toList(answers).toString()).toBe(JsonText.of(answers).toString());
      }),
      { seed: 1 },
    );
  });
});
