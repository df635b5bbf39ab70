import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { freePort } from '../../support/network.js';
import { eventually } from '../../support/waiting.js';
import { layOutNestProject, nestPackages, type NestVersion } from './nest-versions.js';
import { MODULE_TARBALL, Project, type Running } from './project.js';

/** The process of fixtures/host, in a project that has the packed module and the usual add-ons. */
export class Host {
  private project!: Project;
  private child!: Running;
  private readonly calls = new Map<string, (reply: any) => void>();

  constructor(readonly version: NestVersion) {
    beforeAll(() => this.install());
    afterAll(() => this.project.remove());
  }

  /** Runs one of the commands in fixtures/host/main.ts. */
  call(command: string, ...args: unknown[]): Promise<any> {
    const id = randomUUID();
    return new Promise((resolve, reject) => {
      this.calls.set(id, ({ result, error }) => {
        this.calls.delete(id);
        if (error === undefined) resolve(result);
        else reject(new Error(error));
      });
      this.child.send({ id, command, args });
    });
  }

  /** Runs one of the host's applications for the tests of the enclosing block. */
  serve(name: string, prefix = '') {
    const app = new App(this, prefix);
    beforeAll(async () => void (app.origin = await this.call('start', name)), 60_000);
    afterAll(async () => {
      expect(await this.call('stop', app.origin)).toEqual([]);
    }, 60_000);
    return app;
  }

  private async install() {
    const { version } = this;
    const project = (this.project = new Project());
    layOutNestProject(project, version, {
      ...nestPackages(version, 'microservices', 'passport', 'platform-fastify', 'platform-ws'),
      ...nestPackages(version, 'swagger', 'terminus', 'websockets'),
      '@apollo/server': '^5',
      '@as-integrations/express5': '^1',
      '@nestjs/apollo': version.graphql,
      '@nestjs/config': version.config,
      '@nestjs/graphql': version.graphql,
      '@types/compression': '^1',
      '@types/passport-http-bearer': '^1',
      '@types/ws': '^8',
      'class-transformer': '^0.5',
      'class-validator': '^0.15',
      compression: '^1',
      graphql: '^16',
      helmet: '^8',
      passport: '^0.7',
      'passport-http-bearer': '^1',
      ws: '^8',
    });
    project.copy('test/package/fixtures/host', 'src');
    await project.npm('install', '--ignore-scripts', MODULE_TARBALL);
    await project.tsc();
    const env = { MICROSERVICE_PORT: String(await freePort()) };
    const child = (this.child = project.start('dist/main.js', env));
    child.on('message', (reply: any) => this.calls.get(reply.id)?.(reply));
    child.on('exit', () => {
      for (const settle of this.calls.values()) settle({ error: `It ended:\n${child.output}` });
    });
  }
}

export class App {
  origin = '';

  constructor(
    readonly host: Host,
    readonly prefix: string,
  ) {}

  /** A request with a key of its own, which can be sent any number of times. */
  request(path: string, init: RequestInit = {}) {
    return new KeyedRequest(this.host, this.origin + this.prefix + path, init);
  }
}

export class KeyedRequest {
  readonly key = randomUUID();

  constructor(
    private readonly host: Host,
    readonly url: string,
    private readonly init: RequestInit,
  ) {}

  get headers() {
    return { authorization: 'Bearer ada', 'idempotency-key': this.key, ...this.init.headers };
  }

  /** `path` sends the key to another route, relative to this one. */
  open(changes: RequestInit = {}, path = '') {
    return fetch(new URL(path, this.url), {
      method: 'POST',
      redirect: 'manual',
      signal: AbortSignal.timeout(60_000),
      ...this.init,
      ...changes,
      headers: { ...this.headers, ...changes.headers },
    });
  }

  async send(changes: RequestInit = {}, path = '') {
    const response = await this.open(changes, path);
    const bytes = Buffer.from(await response.arrayBuffer());
    const headers = Object.fromEntries(response.headers);
    const replayed = headers['idempotency-replayed'];
    return { status: response.status, headers, bytes, text: bytes.toString(), replayed };
  }

  /** Sends it until the first request is no longer in progress. */
  retry(changes: RequestInit = {}) {
    return eventually(async () => {
      const answer = await this.send(changes);
      expect(answer.status).not.toBe(409);
      return answer;
    });
  }

  /** What the host has seen of this key: `runs`, `waiting`, `hungUp`, `produced`. */
  state() {
    return this.host.call('state', this.key);
  }

  async runs() {
    return (await this.state()).runs;
  }

  until(state: Record<string, unknown>) {
    return eventually(async () => expect(await this.state()).toMatchObject(state));
  }

  /** Makes the handler wait at its gate until `release`. */
  hold() {
    return this.host.call('hold', this.key);
  }

  release() {
    return this.host.call('release', this.key);
  }

  /** Sends it, hangs up while the handler waits at its gate, and lets the handler go on. */
  async hangUp() {
    await this.hold();
    const client = new AbortController();
    const sending = this.send({ signal: client.signal }).catch(() => undefined);
    await this.until({ waiting: true });
    client.abort();
    await sending;
    await this.until({ hungUp: true });
    await this.release();
  }
}

export function json(value: unknown): RequestInit {
  return { headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) };
}

/** Sends the request twice, checks that it ran once and was replayed, and gives both answers. */
export async function expectReplay(request: KeyedRequest, again: RequestInit = {}) {
  const first = await request.send();
  const second = await request.send(again);
  expect([first.replayed, second.replayed]).toEqual(['false', 'true']);
  expect(second.status).toBe(first.status);
  expect(second.bytes.equals(first.bytes)).toBe(true);
  expect(await request.runs()).toBe(1);
  return { first, second };
}
