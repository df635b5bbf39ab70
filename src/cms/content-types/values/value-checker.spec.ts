import { describe, expect, it } from '@jest/globals';
import type { ValueType } from '../../../shared/field-types.js';
import { url } from '../../fields/types/url.js';
import type { Rule } from '../content-type.model.js';
import { measurePattern } from '../patterns/patterns.js';
import { ValueChecker } from './value-checker.js';

async function outcome(type: ValueType, input: unknown, validation: Rule[] = []) {
  const field = { name: 'f', required: false, unique: false, indexed: false };
  const checked = await new ValueChecker().check({ ...field, field_type: type, validation }, input);
  return checked.kind === 'refused' ? checked.code : 'accepted';
}

const regex = (pattern: string): Rule[] => [{ rule: 'regex', params: { pattern } }];

describe('value types', () => {
  it.each<[ValueType, unknown, string]>([
    ['text', '😀', 'accepted'],
    ['text', 1, 'invalid_type'],
    ['text', 'a\0b', 'invalid_text'],
    ['email', '\ud800@example.com', 'invalid_text'],
    ['email', 'a@example.com', 'accepted'],
    ['email', 'a@', 'invalid_type'],
    ['url', 'http://localhost:3000/a?b', 'accepted'],
    ['url', 'javascript:alert(1)', 'invalid_type'],
    ['url', 'https://example.com/a b', 'invalid_type'],
    ['uid', 'launch-post', 'accepted'],
    ['uid', 'launch post', 'invalid_type'],
    ['number', 2 ** 53 - 1, 'accepted'],
    ['number', 6.02e23, 'accepted'],
    ['number', -Infinity, 'out_of_range'],
    ['number', '1', 'invalid_type'],
    ['boolean', 0, 'invalid_type'],
    ['json', { a: [false, null] }, 'accepted'],
    ['json', { a: [Infinity] }, 'out_of_range'],
    ['json', [{ '\udc00': 1 }], 'invalid_text'],
  ])('%s: %j is %s', async (type, input, expected) =>
    expect(await outcome(type, input)).toBe(expected),
  );
});

describe('URLs', () => {
  const cjk = (length: number) =>
    Array.from({ length }, (_, at) => String.fromCharCode(0x4e00 + (at % 20_000))).join('');

  it.each(['http://', 'HTTPS://user:secret@', 'http:///\\/', 'http://a@b@'])(
    'are refused unparsed when a long host follows %s',
    async (start) => {
      const address = `${start}${cjk(400)}/`;
      expect(await outcome('url', address)).toBe('too_long');
      expect(await outcome('text', address, [{ rule: 'url', params: {} }])).toBe('url');
    },
  );

  it('may have 64 KiB, with the longest host that DNS allows and a long password', async () => {
    const address = `https://user:${'p'.repeat(2000)}@${'abc.'.repeat(62)}info/`.padEnd(
      65_536,
      'a',
    );
    expect(await outcome('url', address)).toBe('accepted');
    expect(await outcome('url', `${address}a`)).toBe('too_long');
  });

  it('keep a Latin-1 host however often they are checked', () => {
    const checks = Array.from({ length: 50_000 }, () => url.read('http://münchen.de').kind);
    expect(new Set(checks)).toEqual(new Set(['accepted']));
  });
});

describe('rules', () => {
  it.each<[ValueType, Rule, unknown, unknown]>([
    ['text', { rule: 'enum', params: { values: ['a', 'b'] } }, 'b', 'B'],
    ['number', { rule: 'min', params: { min: 0 } }, 0, -0.1],
    ['number', { rule: 'range', params: { min: 1, max: 5 } }, 5, 6],
    ['text', { rule: 'max', params: { max: 2 } }, '😀😀', 'abc'],
    ['text', { rule: 'email', params: {} }, 'a@example.com', 'a'],
    ['text', { rule: 'url', params: {} }, 'https://example.com', 'example.com'],
    ['text', { rule: 'regex', params: { pattern: '^[a-z]+$' } }, 'abc', 'abc\n'],
  ])('%s with %j takes %j and refuses %j', async (type, rule, good, bad) => {
    expect(await outcome(type, good, [rule])).toBe('accepted');
    expect(await outcome(type, bad, [rule])).toBe(rule.rule);
  });

  it('finishes a match that would keep a backtracking engine busy for ever', async () => {
    expect(await outcome('text', `${'a'.repeat(10_000)}!`, regex('^(a+)+$'))).toBe('regex');
  });

  it.each(['(', '(a)\\1', '(?=a)', 'a{1000}'.repeat(3), 'a'.repeat(501)])(
    'refuses the pattern %s',
    async (pattern) =>
      expect(await measurePattern(pattern)).toMatchObject({ code: 'invalid_pattern' }),
  );
});
