import { once } from 'node:events';
import { Agent, request, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text: string;
  /** Not enumerable, so that it stays out of comparisons and their reports. */
  bytes: Buffer;
  /** The parsed JSON, if it is JSON. */
  body: any;
}

export interface SendOptions {
  /** Sent as `Idempotency-Key`. */
  key?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Addresses {
  readonly adminUrl: string;
  readonly apiUrl: string;
}

// Idle connections are dropped well before a server would, which could cross with a request.
const agent = new Agent({ keepAlive: true, timeout: 30_000 });

/** Calls a CMS. A path under `/api/v1` goes to the Content API's port, any other to the admin's. */
export class ApiClient {
  constructor(
    private readonly server: Addresses,
    readonly headers: Record<string, string> = {},
  ) {}

  with(headers: Record<string, string>) {
    return new ApiClient(this.server, { ...this.headers, ...headers });
  }

  withToken(token: string) {
    return this.with({ authorization: `Bearer ${token}` });
  }

  inTenant(slugOrId: string) {
    return this.with({ 'x-tenant-id': slugOrId });
  }

  /** The same caller, on another replica. */
  on(server: Addresses) {
    return new ApiClient(server, this.headers);
  }

  get(path: string, options?: SendOptions) {
    return this.send('GET', path, undefined, options);
  }

  post(path: string, body?: unknown, options?: SendOptions) {
    return this.send('POST', path, body, options);
  }

  put(path: string, body?: unknown, options?: SendOptions) {
    return this.send('PUT', path, body, options);
  }

  patch(path: string, body?: unknown, options?: SendOptions) {
    return this.send('PATCH', path, body, options);
  }

  delete(path: string, options?: SendOptions) {
    return this.send('DELETE', path, undefined, options);
  }

  /** A string or a Buffer is sent as it is, anything else as JSON. `path` may be a whole URL. */
  async send(
    method: string,
    path: string,
    body?: unknown,
    options: SendOptions = {},
  ): Promise<Answer> {
    const base = path.startsWith('/api/v1') ? this.server.apiUrl : this.server.adminUrl;
    const bytes = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const headers = {
      ...(body !== undefined && {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(bytes),
      }),
      ...(options.key !== undefined && { 'idempotency-key': options.key }),
      ...this.headers,
      ...options.headers,
    };
    const url = path.startsWith('/') ? base + path : path;
    const sent = request(url, { method, headers, agent, signal: options.signal }).end(bytes);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    sent.on('error', () => undefined);

    const received = await buffer(response);
    const text = received.toString();
    const isJson = text !== '' && response.headers['content-type']?.includes('json');
    const status = response.statusCode!;
    const parsed = isJson ? JSON.parse(text) : undefined;
    const answer = { status, headers: response.headers, text, body: parsed };
    return Object.defineProperty(answer, 'bytes', { value: received }) as Answer;
  }
}

/** The body of an answer that must have succeeded. */
export async function ok(pending: Answer | Promise<Answer>) {
  const { status, text, body } = await pending;
  if (status >= 300) throw new Error(`Expected success, got ${status} ${text}`);
  return body;
}
