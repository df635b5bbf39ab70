import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { WriteEvents } from './write-events.js';

const event = (action: string): any => ({ action, actor: {}, ids: ['1'] });

describe('WriteEvents', () => {
  it('waits for each subscriber in turn, and tells it only of what it asked for', async () => {
    const events = new WriteEvents();
    const heard: string[] = [];
    events.onAny(async ({ action }) => {
      await nextTurn();
      heard.push(`any ${action}`);
    });
    events.on(['user.delete'] as any, ({ action }) => void heard.push(`one ${action}`));

    await events.emit(event('user.create'));
    await events.emit(event('user.delete'));

    expect(heard).toEqual(['any user.create', 'any user.delete', 'one user.delete']);
  });

  it("fails the writer with a subscriber's error", async () => {
    const events = new WriteEvents();
    events.onAny(() => Promise.reject(new Error('no room')));

    await expect(events.emit(event('user.create'))).rejects.toThrow('no room');
  });
});
