import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import type { ContentType, Field } from '../../content-types/content-type.model.js';
import { canonical, isRecord } from '../../content-types/values/json.js';
import { inBatches } from '../storage/batches.js';
import { digestOf } from '../storage/value-index.js';
import { JsonText } from './json-text.js';
import { joinMembers, splitMembers, withMembers } from './members.js';

const name = fc.constantFrom('a', 'b', 'a_id', 'constructor', 'toJSON', '_status');
const tricky = fc.string({ unit: fc.constantFrom(...'"\\{}[],:a😀\n') });
const value = fc.oneof(fc.jsonValue(), tricky, fc.dictionary(tricky, fc.array(tricky)));
const data = fc.dictionary(name, value);
const text = (json: unknown) => JSON.stringify(json);
const holds = (property: fc.IProperty<any>) => fc.assert(property, { seed: 1, numRuns: 300 });

describe('stored JSON, as text', () => {
  it('comes apart into its members, and back together', () => {
    holds(
      fc.property(data, (object) => {
        const members = splitMembers(text(object));
        expect([...members]).toEqual(Object.entries(object).map(([key, is]) => [key, text(is)]));
        expect(joinMembers(members)).toBe(text(object));
      }),
    );
  });

  it('changes as the parsed object would', () => {
    holds(
      fc.property(data, fc.dictionary(name, fc.option(value, { nil: undefined })), (a, b) => {
        const changes = new Map(Object.entries(b).map(([key, is]) => [key, text(is)]));
        expect(withMembers(text(a), changes)).toBe(text({ ...a, ...b }));
      }),
    );
  });

  it('goes into a response as the parsed object would', () => {
    holds(
      fc.property(data, value, (object, more) => {
        const raw = new JsonText(text(object));
        const added = [
          ['x', JsonText.fromItems([raw, JsonText.of(more)])],
          ['y', JsonText.of(undefined)],
        ] as const;
        const whole = JsonText.fromMembers([...splitMembers(text(object)), ...added]);
        const answer = [{ data: whole, none: undefined }];
        const parsed = [{ data: { ...object, x: [object, more], y: null } }];
        expect(JsonText.of(answer).toString()).toBe(text(parsed));
      }),
    );
  });

  it('is batched by bytes as well as by items', () => {
    const sizes = [600_000, 400_000, 100_000, 5_000_000, ...Array(1001).fill(1)];
    const batches = [...inBatches(sizes, (size) => size)];
    expect(batches.map(({ length }) => length)).toEqual([2, 1, 1, 1000, 1]);
  });
});

describe('digests in the value index', () => {
  const sorted = (_name: string, part: unknown) =>
    isRecord(part)
      ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
      : part;

  it('order members as format 1 does', () => {
    const names = ['10', '9', '0', '01', '-1', '!', '4294967294', '4294967295', '__proto__', 'A'];
    const numbered = fc.dictionary(fc.constantFrom(...names), value);
    holds(
      fc.property(fc.oneof(value, numbered), (json) => {
        expect(canonical(text(json))).toBe(JSON.stringify(json, sorted));
      }),
    );
  });

  it('are those that are stored', () => {
    const [type, field] = [{ id: 't' } as ContentType, { name: 'f' } as Field];
    expect(digestOf(type, field, '{"b":[1,"é"],"10":0,"9":{}}')).toBe('eNN_8T5GcL93FEyba4lv09Id');
  });
});
