import { randomUUID } from 'node:crypto';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import pg from 'pg';
import { freePort } from '../support/network.js';
import { PostgresServer, queryPostgres } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';
import { codeWith, curlAnswers, readPage } from './support/pages.js';
import { kill, Project, ROOT, run, untilListening } from './support/project.js';

describe('examples/orders', () => {
  let project: Project;
  let postgres: PostgresServer;
  let redis: RedisServer;
  let proxy: TcpProxy;
  let databaseUrl: string;

  beforeAll(async () => {
    project = new Project();
    [postgres, redis] = await Promise.all([PostgresServer.start(), RedisServer.start()]);
    proxy = await TcpProxy.start(redis.port);
    databaseUrl = await postgres.createDatabase();
    project.copy('examples/orders', '.');
    // The example names the tarball by its place in the checkout.
    const manifest = readPage('examples/orders/package.json');
    project.write('package.json', manifest.replace('file:../../', `file:${ROOT}`));
    await project.npm('install');
    await project.npm('run', 'build');
  });
  afterEach(() => void Object.assign(proxy, { dropRequests: false, onRequest: undefined }));
  afterAll(async () => {
    await project.remove();
    await Promise.all([proxy.stop(), redis.stop(), postgres.stop()]);
  });

  async function startShop() {
    const port = await freePort();
    const server = project.start('dist/main.js', {
      PORT: String(port),
      DATABASE_URL: databaseUrl,
      REDIS_URL: `redis://127.0.0.1:${proxy.port}`,
      IDEMPOTENCY_LOCK_TTL: '2s',
      IDEMPOTENCY_STORE_TIMEOUT: '30s',
    });
    await untilListening(server, port);
    return { server, port };
  }

  /** A new customer's order of an item that no other test orders. */
  async function newOrder(port: number) {
    const signedUp = await fetch(`http://127.0.0.1:${port}/customers`, { method: 'POST' });
    const { token } = (await signedUp.json()) as { token: string };
    const item = randomUUID();
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'idempotency-key': 'order-1',
    };
    const init = { method: 'POST', headers, body: JSON.stringify({ item }) };
    return {
      item,
      send: (to = port) => fetch(`http://127.0.0.1:${to}/orders`, init),
      rows: () => queryPostgres(databaseUrl, 'select id from orders where item = $1', [item]),
    };
  }

  it('passes the ledger contract, with probes', async () => {
    const output = await run(project.folder, 'npm', ['test'], { DATABASE_URL: databaseUrl });
    expect(output).toMatch(/pass \d\d+\n/);
  });

  it('gives the answers that its README promises', async () => {
    const { port } = await startShop();
    const [first, second] = await curlAnswers(codeWith('curl', 'examples/orders/README.md'), port);
    expect(first).toMatchObject({ status: 201, replayed: 'false', body: { item: 'book' } });
    expect(second).toEqual({ ...first, replayed: 'true' });
  });

  it('has one order after it is killed between the commit and the save', async () => {
    const [doomed, survivor] = [await startShop(), await startShop()];
    const order = await newOrder(doomed.port);
    // Only the save has the answer in it, and so the item.
    const saving = new Promise<void>((resolve) => {
      proxy.onRequest = (chunk) => {
        proxy.dropRequests ||= chunk.includes(order.item);
        if (proxy.dropRequests) resolve();
      };
    });
    const unanswered = expect(order.send()).rejects.toThrow();
    await saving;
    await kill(doomed.server);
    await unanswered;
    const committed = await order.rows();
    expect(committed).toHaveLength(1);
    Object.assign(proxy, { dropRequests: false, onRequest: undefined });

    const retry = await eventually(async () => {
      const answer = await order.send(survivor.port);
      expect(answer.status).toBe(201);
      return answer;
    });
    expect(retry.headers.get('idempotency-replayed')).toBe('true');
    expect(await retry.json()).toMatchObject(committed[0]);
    expect(await order.rows()).toEqual(committed);
  });

  it('outlasts a held lock and a lost connection, and then places the order once', async () => {
    const order = await newOrder((await startShop()).port);
    const blocker = new pg.Client(databaseUrl);
    await blocker.connect();
    await blocker.query('begin; lock table orders');
    expect((await order.send()).status).toBe(409);

    const interrupted = order.send();
    const terminate =
      "select pg_terminate_backend(pid) from pg_stat_activity where wait_event_type = 'Lock'";
    await eventually(async () =>
      expect(await queryPostgres(databaseUrl, terminate)).toHaveLength(1),
    );
    expect((await interrupted).status).toBe(500);
    await blocker.end();

    expect((await order.send()).status).toBe(201);
    expect(await order.rows()).toHaveLength(1);
  });
});
