import 'reflect-metadata';
import { describe, expect, it } from '@jest/globals';
import { readType } from './definition.pipe.js';

const members = (count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`m${at}`, 0]));
const read = (more: object) => readType({ name: 'a', fields: [], ...more });

describe('the size of a request', () => {
  it.each<[string, object]>([
    ['body', members(1001)],
    ['more.0.deep', { more: [{ deep: members(1001) }] }],
    ['more.9', { more: Array(20).fill(members(1000)) }],
    ['fields', { fields: Array(10_001).fill({}) }],
  ])('is refused at %s', async (field, body) => {
    await expect(read(body)).rejects.toMatchObject({ errors: [{ field, code: 'too_long' }] });
  });

  it('leaves room for the largest definition', async () => {
    const values = Array.from({ length: 20 }, (_, at) => at);
    const fields = Object.keys(members(200)).map((name) => ({
      name,
      field_type: 'number',
      required: true,
      unique: true,
      indexed: true,
      default: 1,
      validation: Array(10).fill({ rule: 'enum', params: { values } }),
    }));
    expect((await read({ fields })).fields).toEqual(fields);
  });

  it('does not count the members of a default', async () => {
    const given = { ...members(2000), constructor: 1 };
    const { fields } = await read({ fields: [{ name: 'a', field_type: 'json', default: given }] });
    expect(fields[0]).toHaveProperty('default', given);
  });
});
