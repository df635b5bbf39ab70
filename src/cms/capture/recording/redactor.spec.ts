import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { BodyStart, MAX_BODY_BYTES } from './body-start.js';
import { Redactor } from './redactor.js';

const json = (text: string) => new Redactor().json(text);

it.each([
  ['{ "password" : "hunter22", "n": 1.50 }', '{ "password" : "[REDACTED]", "n": 1.50 }'],
  ['{"pass\\u0077ord":"a\\"b"}', '{"pass\\u0077ord":"[REDACTED]"}'],
  ['[{"accessToken":123456}]', '[{"accessToken":"[REDACTED]"}]'],
  ['{"Client-Secret":{"a":["}"]},"b":2}', '{"Client-Secret":"[REDACTED]","b":2}'],
  ['{"values":{"database_url":"x"}}', '{"values":{"database_url":"[REDACTED]"}}'],
  ['{"api_key":"cut sho', '{"api_key":"[REDACTED]"'],
  ['{"secrets":["one","tw', '{"secrets":"[REDACTED]"'],
  ['{"body":"{\\"token\\":\\"abc\\"}"}', '{"body":"{\\"token\\":\\"[REDACTED]\\"}"}'],
  [
    '{"a":"https://me:pw@h/?x=1&token=abc"}',
    '{"a":"https://me:[REDACTED]@h/?x=1&token=[REDACTED]"}',
  ],
  [`{"note":"use ow_${'a'.repeat(64)} or whsec_ab+c="}`, '{"note":"use [REDACTED] or [REDACTED]"}'],
  ['{"note":"eyJhbGciOiJI.eyJzdWIi.c2ln"}', '{"note":"[REDACTED]"}'],
])('redacts %s', (sent, kept) => {
  expect(json(sent)).toBe(kept);
});

it.each([
  '{"token_count":3,"secretary":"Ann","signature":"Yours","cookie":"oat"}',
  '{"title":"Choosing a password: \\"token\\": no","password":null,"has_password":true}',
  '{"prefix":"ow_12345678","email":"a@example.com"}',
])('leaves %s as it is', (sent) => {
  expect(json(sent)).toBe(sent);
});

it('finds a password at any place in any JSON, and leaves JSON', () => {
  const hides = fc.property(fc.jsonValue(), fc.jsonValue(), fc.string(), (before, after, noise) => {
    const kept = json(JSON.stringify([before, { [noise]: { password: `${noise}§§§` } }, after]));
    expect(kept).not.toContain('§§§');
    expect(JSON.parse(kept)).toHaveLength(3);
  });
  fc.assert(hides, { seed: 1, numRuns: 500 });
});

it('takes a secret out of an answer that quotes it', () => {
  const redactor = new Redactor();
  redactor.json('{"token":"abcdefgh"}');
  expect(redactor.withoutEchoes('abcdefgh is taken')).toBe('[REDACTED] is taken');
});

it('cuts a body between characters, and omits one that is no text', () => {
  const kept = (...chunks: (string | Buffer)[]) =>
    chunks.reduce((start, chunk) => start.add(chunk), new BodyStart()).kept((text) => text);
  const full = 'x'.repeat(MAX_BODY_BYTES);

  expect(kept(full, '')).toEqual({ text: full, state: 'whole' });
  expect(kept(full.slice(1), '€')).toEqual({ text: full.slice(1), state: 'cut' });
  expect(kept(Buffer.from([0xff, 0xd8])).state).toBe('omitted');
  expect(kept('a\0b').state).toBe('omitted');
});
