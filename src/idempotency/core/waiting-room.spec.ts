import { describe, expect, it } from '@jest/globals';
import { WaitingRoom } from './waiting-room.js';

describe('WaitingRoom', () => {
  const patience = { waitMs: 30_000, isGone: () => false };

  it('turns a waiter away while it is full, and has room again afterwards', async () => {
    const room = new WaitingRoom(1);
    const wait = () => room.wait(patience, 'running', async () => 'finished');
    expect(await Promise.all([wait(), wait()])).toEqual(['finished', 'running']);
    expect(await wait()).toBe('finished');
  });

  it('stops asking for a client that has gone', async () => {
    let asked = 0;
    const ask = async () => (asked++, 'running');
    await new WaitingRoom(1).wait({ ...patience, isGone: () => asked === 2 }, 'running', ask);
    expect(asked).toBe(2);
  });
});
