import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { parse } from 'yaml';
import { ApiClient, ok } from '../support/api-client.js';
import { endWithThisProcess } from '../support/child-process.js';
import { PASSWORD, ROOT_EMAIL, SETUP_TOKEN } from '../support/cms-process.js';
import { freePort } from '../support/network.js';
import { PostgresServer } from '../support/postgres-server.js';
import { RedisServer } from '../support/redis-server.js';
import { eventually } from '../support/waiting.js';
import { Image } from './image.js';

const deployment = parse(readFileSync('deploy/kubernetes/deployment.yaml', 'utf8'));
const [container] = deployment.spec.template.spec.containers;

describe("the Dockerfile's server, started as the manifests start it", () => {
  const image = new Image();
  const urls: Record<string, string> = {};
  let postgres: PostgresServer;
  let redis: RedisServer;
  let sandbox: ChildProcess;
  let pid: number;
  let output = '';

  const probe = async (name: string) => {
    const { path, port } = container[name].httpGet;
    return (await fetch(`${urls[port]}${path}`)).status;
  };

  beforeAll(async () => {
    image.build('deploy/Dockerfile');
    [postgres, redis] = await Promise.all([PostgresServer.start(), RedisServer.start()]);
    for (const { name } of container.ports) urls[name] = `http://127.0.0.1:${await freePort()}`;
    const env = {
      ...image.env,
      DATABASE_URL: await postgres.createDatabase(),
      REDIS_URL: redis.url,
      ADMIN_LISTEN_ADDR: new URL(urls.admin!).host,
      API_LISTEN_ADDR: new URL(urls.content!).host,
      LYEVE_SETUP_TOKEN: SETUP_TOKEN,
      SHUTDOWN_DRAIN: '3s',
    };
    const [program, ...args] = image.container(image.entrypoint);
    sandbox = spawn(program!, args, { env });
    endWithThisProcess(sandbox);
    for (const stream of [sandbox.stdout!, sandbox.stderr!])
      stream.on('data', (text) => (output += text));
    await eventually(() => probe('startupProbe'), 120_000).catch(() => {
      throw new Error(`The server did not start:\n${output}`);
    });
    pid = Number(readFileSync(`/proc/${sandbox.pid}/task/${sandbox.pid}/children`, 'utf8'));
  }, 1_800_000);

  afterAll(async () => {
    sandbox?.kill('SIGKILL');
    await Promise.all([postgres?.stop(), redis?.stop()]);
    image.remove();
  });

  it('is PID 1 and user 1000, with no capability, on a read-only root', () => {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    expect(status).toMatch(/^NSpid:.*\s1$/m);
    expect(status).toMatch(/^CapEff:\s+0+$/m);
    expect(readFileSync(`/proc/${pid}/uid_map`, 'utf8')).toMatch(/^\s*1000 /);
    expect(() => writeFileSync(`/proc/${pid}/root/app/data/file`, '')).toThrow('EROFS');
  });

  it.each(['startupProbe', 'livenessProbe', 'readinessProbe'])('passes its %s', async (name) => {
    expect(await probe(name)).toBe(200);
  });

  it('serves the console, and runs a keyed write once', async () => {
    expect(await (await fetch(urls.admin!)).text()).toContain('<script');
    const anonymous = new ApiClient({ adminUrl: urls.admin!, apiUrl: urls.content! });
    const setup = { email: ROOT_EMAIL, password: PASSWORD, setup_token: SETUP_TOKEN };
    const root = anonymous.withToken((await ok(anonymous.post('/api/admin/setup', setup))).token);
    const fields = [{ name: 'title', field_type: 'text' }];
    await ok(root.post('/api/admin/schemas', { name: 'post', fields }));
    const keyed = root.with({ 'idempotency-key': 'first-post' });
    const create = () => ok(keyed.post('/api/v1/content/post', { data: { title: 'Hello' } }));
    expect((await create()).id).toBe((await create()).id);
  });

  it('turns unready on SIGTERM, stays alive meanwhile, and exits with 0', async () => {
    const exited = once(sandbox, 'exit');
    process.kill(pid, 'SIGTERM');
    await eventually(async () => expect(await probe('readinessProbe')).toBe(503));
    expect(await probe('livenessProbe')).toBe(200);
    expect(await exited).toEqual([0, null]);
  });
});
