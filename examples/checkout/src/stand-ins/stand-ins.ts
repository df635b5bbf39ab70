import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';

type Fields = Record<string, unknown>;

/** A service that acts once for each key, and records every call. */
export class StandIn {
  readonly calls: Fields[] = [];
  /** What it has done, by key. */
  readonly done = new Map<string, Fields>();
  /** Runs after it has acted and before it answers. */
  beforeAnswer?: (call: Fields) => unknown;

  async take(key: string, body: Fields): Promise<Fields> {
    const call = { ...body, key };
    const result = this.done.get(key) ?? { ...body, id: randomUUID() };
    this.calls.push(call);
    this.done.set(key, result);
    await this.beforeAnswer?.(call);
    return result;
  }
}

/** A payment provider at `/charges` and a mail server at `/mails`. A `GET` shows their records. */
export class StandIns {
  readonly charges = new StandIn();
  readonly mails = new StandIn();
  readonly server = createServer((request, response) => {
    void this.answer(request)
      .catch((error: Error): [number, object] => [400, { error: error.message }])
      .then(([status, body]) => {
        response.writeHead(status, { 'Content-Type': 'application/json' });
        response.end(JSON.stringify(body));
      });
  });

  private async answer(request: IncomingMessage): Promise<[status: number, body: object]> {
    const { url, method, headers } = request;
    if (url !== '/charges' && url !== '/mails') return [404, { error: 'Try /charges or /mails' }];
    const service = url === '/charges' ? this.charges : this.mails;
    if (method === 'GET') return [200, { done: [...service.done.values()], calls: service.calls }];
    const key = headers['idempotency-key'];
    if (typeof key !== 'string') return [400, { error: 'Idempotency-Key is missing' }];
    return [201, await service.take(key, (await json(request)) as Fields)];
  }
}
