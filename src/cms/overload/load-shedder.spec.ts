import 'reflect-metadata';
import { EventEmitter } from 'node:events';
import { describe, expect, it } from '@jest/globals';
import { attachContext } from '../platform/context/caller-context.js';
import { LoadShedder } from './load-shedder.js';

describe('a load shedder with a line', () => {
  it('starts a known tenant at once only while another client holds far more', () => {
    const config = { get: (name: string) => (name === 'MAX_REQUESTS_IN_FLIGHT' ? 160 : 0) };
    const traffic = { connectionsAccepted: 0, requestsInFlight: 100 };
    const shedder = new LoadShedder(config as any, traffic as any);
    const admit = shedder.middleware()!;

    /** Whether the request started without waiting. Its credentials are known from then on. */
    function startsAtOnce(tenantId: string) {
      const headers = { authorization: tenantId };
      const request: any = { method: 'POST', ip: '127.0.0.1', headers, socket: {} };
      let started = false;
      admit(request, new EventEmitter() as any, () => (started = true));
      attachContext(request, { tenantId } as any);
      shedder.canActivate({ switchToHttp: () => ({ getRequest: () => request }) } as any);
      return started;
    }
    const send = (tenantId: string, count: number) =>
      Array.from({ length: count }, () => startsAtOnce(tenantId));

    expect(send('quiet', 2)).toEqual([false, false]);
    expect(send('noisy', 20)).not.toContain(true);
    expect(send('quiet', 3)).toEqual([true, true, false]);
    expect(send('new', 2)).toEqual([false, true]);
  });
});
