import { describe, expect, it } from '@jest/globals';
import { json, type Host } from '../support/host.js';

export function describeOtherTransports(host: Host) {
  describe('what is not a plain HTTP route', () => {
    const app = host.serve('otherTransports');

    it('runs a GraphQL mutation each time', async () => {
      const request = app.request('/graphql', json({ query: 'mutation { increment }' }));
      const answers = [await request.send(), await request.send()];
      expect(answers.map(({ text }) => JSON.parse(text).data.increment)).toEqual([1, 2]);
      expect(answers.map(({ replayed }) => replayed)).toEqual([undefined, undefined]);
    });

    it.each(['askWebSocket', 'askMicroservice'])(
      'runs the handler of %s each time',
      async (ask) => {
        expect([await host.call(ask, app.origin), await host.call(ask, app.origin)]).toEqual([
          1, 2,
        ]);
      },
    );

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
