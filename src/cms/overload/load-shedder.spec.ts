import 'reflect-metadata';
import { EventEmitter } from 'node:events';
import { setImmediate as turn } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { attachContext } from '../platform/context/caller-context.js';
import { LoadShedder } from './load-shedder.js';

/** A shedder that is busy above 10 requests. A request's tenant is the first letter of its name. */
function shedderWith(requestsInFlight: number, maxLagMs = 0) {
  const config = { get: (name: string) => (name === 'MAX_REQUESTS_IN_FLIGHT' ? 160 : maxLagMs) };
  const traffic = { connectionsAccepted: 0, requestsInFlight };
  const shedder = new LoadShedder(config as any, traffic as any, { keysInFlight: 0 } as any);
  const admit = shedder.middleware()!;
  const started: string[] = [];
  const refused: string[] = [];

  /** Whether the request started without waiting. Its credentials are known from then on. */
  function send(name: string) {
    const tenantId = name[0];
    const headers = { authorization: tenantId };
    const request: any = { method: 'POST', ip: '127.0.0.1', headers, socket: {} };
    const before = started.length;
    const refusal = { setHeader: () => ({ json: () => refused.push(name) }) };
    const response = Object.assign(new EventEmitter(), { status: () => refusal });
    admit(request, response as any, () => started.push(name));
    attachContext(request, { tenantId } as any);
    shedder.confirmClient(request);
    return started.length > before;
  }
  return { traffic, started, refused, send };
}

describe('LoadShedder', () => {
  it('starts requests at once in a calm process', () => {
    expect(['a', 'b'].map(shedderWith(10).send)).toEqual([true, true]);
  });

  it('starts one a turn in a busy process, and clients in turn', async () => {
    const { started, send } = shedderWith(11);
    ['a1', 'a2', 'a3', 'a4', 'b1'].forEach(send);
    await Promise.resolve();
    for (let count = 0; count < 5; count++, await turn()) expect(started).toHaveLength(count);
    expect(started).toEqual(['a1', 'a2', 'b1', 'a3', 'a4']);
  });

  it('lets connections go first, but not for ever', async () => {
    const { traffic, started, send } = shedderWith(11);
    send('a');
    await Promise.resolve();
    let turns = 0;
    for (; started.length === 0; turns++) {
      traffic.connectionsAccepted++;
      await turn();
    }
    expect(turns).toBe(10);
  });

  it('starts a known tenant at once only while another client holds far more', () => {
    const { send } = shedderWith(100);
    const sendMany = (name: string, count: number) => Array(count).fill(name).map(send);

    expect(sendMany('quiet', 2)).toEqual([false, false]);
    expect(sendMany('flood', 20)).not.toContain(true);
    expect(sendMany('quiet', 3)).toEqual([true, true, false]);
    expect(sendMany('new', 2)).toEqual([false, true]);
  });

  it('refuses a flood for its lag, but not a quiet tenant that queued before it', async () => {
    const { started, refused, send } = shedderWith(100, Number.MIN_VALUE);
    ['quiet 1', 'quiet 2', 'quiet 3'].forEach(send);
    Array(77).fill('flood').forEach(send);
    await Promise.resolve();
    ['flood, late', 'quiet, late'].forEach(send);
    expect(refused).toEqual(['flood, late']);
    expect(started).toEqual(['quiet, late']);
  });
});
