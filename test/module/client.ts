import { request, type ClientRequest, type IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect } from '@jest/globals';

/** A request. Unless told otherwise, it is alice's POST of a small JSON body with the key `K`. */
export interface Call {
  method?: string;
  path?: string;
  key?: string | string[];
  user?: string;
  tenant?: string;
  roles?: string;
  /** Text and bytes go as they are, and a list of them in chunks; anything else goes as JSON. */
  body?: unknown;
  type?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  rawHeaders: string[];
  bytes: Buffer;
  text: string;
  json: any;
  replayed: string | undefined;
  error: string | undefined;
}

export function open(port: number, call: Call): ClientRequest {
  const { method, path, key, user, tenant, roles, type, signal } = {
    method: 'POST',
    path: '/run',
    key: 'K',
    user: 'alice',
    type: 'application/json',
    ...call,
  };
  const named = { 'idempotency-key': key, 'x-user': user, 'x-tenant': tenant, 'x-roles': roles };
  const headers = Object.entries({ ...named, 'content-type': type, ...call.headers }).filter(
    ([, value]) => value !== undefined,
  );
  const options = { method, path, signal, headers: Object.fromEntries(headers), agent: false };
  return request({ host: '127.0.0.1', port, ...options });
}

export function send(port: number, call: Call): Promise<Reply> {
  const read = ['GET', 'HEAD', 'OPTIONS', 'DELETE'].includes(call.method ?? '');
  const body = 'body' in call || read ? call.body : { item: 'book' };
  return new Promise((resolve, reject) => {
    const outgoing = open(port, call).on('error', reject);
    outgoing.on('response', (incoming) => {
      buffer(incoming).then((bytes) => {
        const { statusCode: status = 0, headers, rawHeaders } = incoming;
        const text = bytes.toString();
        resolve({
          ...{ status, headers, rawHeaders, bytes, text },
          replayed: headers['idempotency-replayed'] as string | undefined,
          error: headers['idempotency-error'] as string | undefined,
          get json() {
            return JSON.parse(text);
          },
        });
      }, reject);
    });
    if (Array.isArray(body)) {
      for (const chunk of body) outgoing.write(Buffer.from(chunk));
      outgoing.end();
    } else if (body === undefined || Buffer.isBuffer(body)) outgoing.end(body);
    else outgoing.end(Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)));
  });
}

export function expectReplayOf(first: Reply, replay: Reply) {
  expect([first.replayed, replay.replayed]).toEqual(['false', 'true']);
  expect(replay.status).toBe(first.status);
  expect(replay.headers['content-type']).toBe(first.headers['content-type']);
  expect(replay.bytes.equals(first.bytes)).toBe(true);
}

export function expectRefusal(reply: Reply, status: number, code: string, body?: object) {
  expect([reply.status, reply.error, reply.replayed]).toEqual([status, code, undefined]);
  expect(reply.headers['retry-after']).toBe([409, 503].includes(status) ? '1' : undefined);
  if (body) expect(reply.text).toBe(JSON.stringify(body));
}

export function multipart(boundary: string, content: string): Call {
  const part = 'Content-Disposition: form-data; name="file"; filename="a.txt"';
  return {
    type: `multipart/form-data; boundary=${boundary}`,
    body: `--${boundary}\r\n${part}\r\n\r\n${content}\r\n--${boundary}--\r\n`,
  };
}
