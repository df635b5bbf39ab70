import { expect, it } from '@jest/globals';
import { diffAnswers } from './diff.js';

const answer = (body: unknown, headers = {}) => ({
  status_code: 200,
  response_headers: headers,
  response_body: typeof body === 'string' ? body : JSON.stringify(body),
  response_body_state: 'whole' as const,
});

it('compares JSON by path, and headers but for those of one exchange', () => {
  const from = answer({ a: 1, list: [1, 2], 'x y': null, o: {} }, { date: '1', etag: 'a' });
  const to = answer({ list: [1], a: 1, 'x y': 0, o: [], constructor: 2 }, { date: '2' });

  expect(diffAnswers(from, to)).toEqual({
    status_match: true,
    body_diff: [
      { path: '$.list[1]', kind: 'removed', from: 2 },
      { path: '$["x y"]', kind: 'changed', from: null, to: 0 },
      { path: '$.o', kind: 'changed', from: {}, to: [] },
      { path: '$.constructor', kind: 'added', to: 2 },
    ],
    body_diff_complete: true,
    headers_diff: [{ path: 'etag', kind: 'removed', from: 'a' }],
  });
});

it('compares other text whole', () => {
  const { body_diff } = diffAnswers(answer('one'), answer('two'));
  expect(body_diff).toEqual([{ path: '$', kind: 'changed', from: 'one', to: 'two' }]);
});

it('takes a text file for text, however much it looks like JSON', () => {
  const nested = (text: string) => '['.repeat(30_000) + text + ']'.repeat(30_000);
  const textFile = (text: string) => answer(nested(text), { 'content-type': 'text/plain' });
  const { body_diff } = diffAnswers(textFile('1'), textFile('2'));
  expect(body_diff).toEqual([{ path: '$', kind: 'changed', from: nested('1'), to: nested('2') }]);
});

it('bounds the number of differences and their paths, and says so', () => {
  const body = (value: number) => answer({ ['n'.repeat(20_000)]: Array(10_000).fill(value) });
  const diff = diffAnswers(body(1), body(2));

  expect([diff.body_diff.length, diff.body_diff_complete]).toEqual([500, false]);
  expect(JSON.stringify(diff).length).toBeLessThan(600_000);
});
