import { describe, expect, it } from '@jest/globals';
import { WaitingRoom } from './waiting-room.js';

describe('WaitingRoom', () => {
  const ms = 30_000;

  /** Whether each of these tenants' waiters, all at once, got a place. */
  function admitted(room: WaitingRoom, tenants: string) {
    return Promise.all(
      [...tenants].map(async (tenant) => {
        let asked = false;
        await room.wait(tenant, { ms }, async () => (asked = true));
        return asked ? tenant : '-';
      }),
    ).then((places) => places.join(''));
  }

  it('turns a waiter away while it is full, and has room again afterwards', async () => {
    const room = new WaitingRoom(1);
    expect([await admitted(room, 'ab'), await admitted(room, 'b')]).toEqual(['a-', 'b']);
  });

  it('lets no tenant take all places', async () => {
    expect(await admitted(new WaitingRoom(8), 'aaaaaabbbbcc')).toBe('aaaa--bb--c-');
  });

  it('stops asking for a client that has gone', async () => {
    let asked = 0;
    const ask = async () => (asked++, false);
    await new WaitingRoom(1).wait('a', { ms, isGone: () => asked === 2 }, ask);
    expect(asked).toBe(2);
  });
});
