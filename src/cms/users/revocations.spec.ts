import { describe, expect, it } from '@jest/globals';
import { isRevoked, MOST_ENDED, NO_REVOCATIONS, revokeAll, revokeOne } from './revocations.js';

const token = (sessionId: string, generation = 0) => ({ sessionId, generation });
const later = () => Date.now() + 60_000;

describe('revocations', () => {
  it('forget an ended session once its tokens have expired', () => {
    const before = revokeOne(NO_REVOCATIONS, 'old', Date.now() - 1);
    expect(Object.keys(revokeOne(before, 'new', later()).ended)).toEqual(['new']);
  });

  it('stay small however many sessions end, and let none of them back in', () => {
    const ids = Array.from({ length: MOST_ENDED + 1 }, (_, index) => `session ${index}`);
    const after = ids.reduce((all, id) => revokeOne(all, id, later()), NO_REVOCATIONS);
    expect(after.ended).toEqual({});
    expect(ids.filter((id) => !isRevoked(after, token(id)))).toEqual([]);
    expect(isRevoked(after, token('renewed', 1))).toBe(false);
  });

  it('never spare a session that has ended', () => {
    const ended = revokeOne(NO_REVOCATIONS, 'ended', later());
    expect(isRevoked(revokeAll(ended, 'ended'), token('ended'))).toBe(true);
    expect(isRevoked(revokeAll(ended, 'live'), token('live'))).toBe(false);
  });
});
