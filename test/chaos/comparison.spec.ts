import { expect, it } from '@jest/globals';
import { compareEvents, compare, type Answers } from './comparison.js';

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

it('finds events that are missing, stray, acted on twice or out of order', () => {
  const event = (id: string, ref: string, before?: string) => ({
    id,
    entry_id: 'e',
    data: { ref },
    old_data: before ? { ref: before } : null,
  });
  const versions = ['a', 'b'].map((key) => ({ key, id: 'e' }));
  const [a, b] = [event('1', 'a'), event('2', 'b', 'a')];
  const rolledBack = event('3', 'b', 'a');
  const clean = { missedEvents: [], strayEvents: [], actedTwice: [], outOfOrder: [] };

  expect(compareEvents(versions, [a, a, b], [a, b])).toEqual(clean);
  expect(compareEvents(versions, [a, b], [a])).toEqual({ ...clean, missedEvents: ['b of e'] });
  expect(compareEvents(versions, [a, rolledBack, b], [a, b])).toEqual({
    ...clean,
    strayEvents: ['b of e'],
  });
  expect(compareEvents(versions, [a, b], [a, b, a])).toEqual({ ...clean, actedTwice: ['1'] });
  expect(compareEvents(versions, [a, b], [b, a]).outOfOrder).toHaveLength(2);
});
