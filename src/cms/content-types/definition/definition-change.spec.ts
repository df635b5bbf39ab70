import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { privateNamesOf, type ContentType, type Field } from '../content-type.model.js';
import { resolveFields } from './definition-change.js';

const NAMES = ['a', 'b', 'c', 'd'];
const OUTLINE = {
  name: 't',
  display_name: 't',
  with_draft_publish: false,
  with_soft_delete: false,
};

const text = (name: string, more = {}) => ({ name, field_type: 'text', ...more }) as Field;

describe('a definition that says nothing of privacy', () => {
  it('never exposes a stored private value, however fields are renamed, removed and added', () => {
    const change = fc.tuple(fc.shuffledSubarray(NAMES), fc.shuffledSubarray(NAMES));
    const property = fc.property(fc.array(change, { maxLength: 6 }), (changes) => {
      const fields = [text('a', { private: true }), text('b')];
      let type = { fields, version: 1, formerPrivateNames: [] } as unknown as ContentType;
      let secretAt = 'a';
      for (const [names, sources] of changes) {
        const known = sources.filter((name) => type.fields.some((field) => field.name === name));
        const pairs = names.map((name, at) => [name, known[at] ?? name] as const);
        const renamedFrom = new Map(pairs.filter(([to, from]) => to !== from));
        const proposal = { ...OUTLINE, fields: names.map((name) => text(name)), renamedFrom };
        const { renaming, ...resolved } = resolveFields(proposal, type);

        type = { ...type, ...resolved, version: type.version + 1 };
        secretAt = renaming?.moves.get(secretAt) ?? secretAt;
        expect(privateNamesOf(type)).toContain(secretAt);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});
