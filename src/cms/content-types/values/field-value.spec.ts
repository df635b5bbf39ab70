import { describe, expect, it } from '@jest/globals';
import type { ValueType } from '../../../shared/field-types.js';
import type { Rule } from '../content-type.model.js';
import { checkValue } from './field-value.js';
import { compilePattern, PatternMatcher } from './patterns.js';

function outcome(
  type: ValueType,
  input: unknown,
  validation: Rule[] = [],
  matcher?: PatternMatcher,
) {
  const field = { name: 'f', required: false, unique: false, indexed: false };
  const checked = checkValue(
    { ...field, field_type: type, validation },
    input,
    matcher ?? new PatternMatcher(),
  );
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
  ])('%s: %j is %s', (type, input, expected) => expect(outcome(type, input)).toBe(expected));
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
  ])('%s with %j takes %j and refuses %j', (type, rule, good, bad) => {
    expect(outcome(type, good, [rule])).toBe('accepted');
    expect(outcome(type, bad, [rule])).toBe(rule.rule);
  });

  it('finishes a match that would keep a backtracking engine busy for ever', () => {
    expect(outcome('text', `${'a'.repeat(100_000)}!`, regex('^(a+)+$'))).toBe('regex');
  });

  it('bounds the work that one entry can ask for, over all of its values', () => {
    const matcher = new PatternMatcher();
    const check = () => outcome('text', 'a'.repeat(8000), regex('^a{1,500}'), matcher);
    expect([check(), check()]).toEqual(['accepted', 'regex']);
  });

  it.each(['(', '(a)\\1', '(?=a)', 'a{1000}'.repeat(3), 'a'.repeat(501)])(
    'refuses the pattern %s',
    (pattern) => expect(compilePattern(pattern)).toMatchObject({ code: 'invalid_pattern' }),
  );
});
