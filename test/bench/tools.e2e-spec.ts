import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { describe, expect, it } from '@jest/globals';
import { burstOf, closedLoop } from '../../bench/load/closed-loop.js';
import { expectAnswer, parseAnswer, requestText } from '../../bench/load/http.js';
import { openLoop } from '../../bench/load/open-loop.js';
import { Pool } from '../../bench/load/pool.js';
import { quantile } from '../../bench/report/statistics.js';
import { judge } from '../../bench/report/targets.js';
import { addUp } from '../../bench/rig/turns.js';
import { Gate } from '../support/waiting.js';

const REQUEST = requestText('GET', '/', { authorization: 'none' });

async function withServer<T>(listener: RequestListener, work: (pool: Pool) => Promise<T>) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const pool = new Pool(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  try {
    return await work(pool);
  } finally {
    pool.stop();
    server.close().closeAllConnections();
  }
}

describe('the load generator', () => {
  it('has no answer until the last byte of one is there', () => {
    const text = 'HTTP/1.1 201 Created\r\ncontent-length: 2\r\n\r\n{}';
    for (let end = 0; end < text.length; end++) {
      expect(parseAnswer(text.slice(0, end))).toBeUndefined();
    }
    expect(parseAnswer(text)).toMatchObject({ status: 201, body: '{}' });
  });

  it('fails on one wrong answer among many', async () => {
    let served = 0;
    const load = withServer(
      (_, response) => response.end(++served === 30 ? 'wrong' : 'right'),
      (pool) =>
        closedLoop(pool, { connections: 4, count: 50 }, async (connection) => {
          const answer = await connection.send(REQUEST);
          expectAnswer(answer, 200, answer.body === 'right');
        }),
    );
    await expect(load).rejects.toThrow('the wrong content');
  });

  it('keeps sending in an open loop while nothing is answered, and counts what is dropped', async () => {
    const allArrived = new Gate();
    let arrived = 0;
    const outcomes = await withServer(
      async (request, response) => {
        if (++arrived < 20) return allArrived.pass().then(() => response.end());
        request.socket.destroy();
        return allArrived.open();
      },
      (pool) =>
        openLoop(pool, { perSecond: 200, seconds: 0.1 }, async (connection) =>
          String((await connection.send(REQUEST)).status),
        ),
    );
    expect(outcomes.get('200')).toHaveLength(19);
    expect([...outcomes.values()].flat()).toHaveLength(20);
  });
});

describe('the verdicts', () => {
  it('takes quantiles by value, between neighbours', () => {
    expect(quantile([10, 9, 100, 2], 0.5)).toBe(9.5);
  });

  it('weighs each turn of a round by its requests', () => {
    const quick = { ...burstOf([1, 1, 1], 0.1), cpuMicros: 100, redisCpuMicros: 10, runs: 3 };
    const slow = { ...burstOf([9], 0.4), cpuMicros: 500, redisCpuMicros: 50, runs: 1 };
    expect(addUp([quick, slow])).toMatchObject({
      perSecond: 8,
      p50Ms: 1,
      cpuMicros: 200,
      redisCpuMicros: 20,
      runs: 4,
    });
  });

  it('meets no target without a figure, and says when noise could turn a verdict', () => {
    const goal = { is: '≤', limit: 1 } as const;
    expect(judge('', [], goal).met).toBe(false);
    expect(judge('', [1.1, 1.2, 1.3], goal)).toMatchObject({ met: false, close: false });
    expect(judge('', [0.9, 0.95, 1.1], goal)).toMatchObject({ met: true, close: true });
  });
});
