import { expect, it } from '@jest/globals';
import { compare, type Answers } from './comparison.js';

const created = (id: string, ref: string) => ({
  status: 201,
  text: JSON.stringify({ id, data: { ref } }),
});

it('names the keys that break each promise, and no others', () => {
  const answers: Answers = new Map([
    ['sound', [created('1', 'sound')]],
    ['twice', [created('2', 'twice')]],
    ['missing', [created('4', 'missing')]],
    ['rolled back', [created('5', 'rolled back'), created('6', 'rolled back')]],
    ['refused', [created('7', 'refused'), { status: 409, text: '{}' }]],
  ]);
  const versions = [
    { key: 'sound', id: '1' },
    { key: 'twice', id: '2' },
    { key: 'twice', id: '3' },
    { key: 'rolled back', id: '6' },
    { key: 'refused', id: '7' },
  ];

  expect(compare(answers, versions)).toEqual({
    duplicates: ['twice'],
    lost: ['missing', 'rolled back'],
    severalAnswers: ['rolled back', 'refused'],
    failed: ['refused'],
  });
});
