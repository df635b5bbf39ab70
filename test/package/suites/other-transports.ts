import { describe, expect, it } from '@jest/globals';
import { type Host } from '../support/host.js';

export function describeOtherTransports(host: Host) {
  describe('what is not a plain HTTP route', () => {
    const app = host.serve('otherTransports');

    it("runs a WebSocket gateway's handler each time", async () => {
      const ask = () => host.call('askWebSocket', app.origin);
      expect((await ask()) + 1).toBe(await ask());
    });

    it.each([
      ['GET', 'get', 2],
      ['POST', 'post', 2],
      // Nothing says beforehand that this route streams events, so it is a write like any other.
      ['POST', 'by-hand', 1],
    ])('delivers the events of %s %s as they happen', async (method, path, runs) => {
      const request = app.request(`/events/${path}`, { method });
      await request.hold();
      let text = '';
      for await (const chunk of (await request.open()).body!) {
        text += Buffer.from(chunk).toString();
        if (text.includes('data: one')) await request.release();
      }
      expect(text).toContain('data: two');
      await request.send();
      expect(await request.runs()).toBe(runs);
    });
  });
}
