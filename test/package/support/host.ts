import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect } from '@jest/globals';
import { eventually } from '../../support/waiting.js';
import type { Installation } from './installation.js';

export const PLATFORMS = ['express', 'fastify'] as const;

/** The applications of an installation, on one HTTP platform. */
export class Host {
  constructor(
    readonly installation: Installation,
    readonly platform: (typeof PLATFORMS)[number] = 'express',
  ) {}

  /** Runs one of the commands in fixtures/host/main.ts. */
  call(command: string, ...args: unknown[]) {
    return this.installation.main.call(command, ...args);
  }

  /** Starts one of the host's applications, and gives its origin. */
  start(name: string, setting = {}): Promise<string> {
    return this.call('start', name, this.platform, setting);
  }

  /** Runs one of the host's applications for the tests of the enclosing block. */
  serve(name: string, prefix = '', setting = () => ({})) {
    const app = new App(this, prefix);
    beforeAll(async () => void (app.origin = await this.start(name, setting())), 60_000);
    afterAll(async () => {
      expect(await this.call('stop', app.origin)).toEqual([]);
    }, 60_000);
    return app;
  }
}

/** What the host has seen of one key, and the gate at which its handler can be made to wait. */
export class Job {
  readonly key = randomUUID();

  constructor(private readonly host: Host) {}

  /** The members of `Job` in fixtures/host/probe.ts. */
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

export class KeyedRequest extends Job {
  constructor(
    host: Host,
    readonly url: string,
    private readonly init: RequestInit,
  ) {
    super(host);
  }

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
