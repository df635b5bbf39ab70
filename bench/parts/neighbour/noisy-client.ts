import { once } from 'node:events';
import { Agent, request, type ClientRequest, type IncomingMessage } from 'node:http';
import { finished } from 'node:stream/promises';
import type { Addresses } from '../../../test/support/api-client.js';

const KEPT_BYTES = 4096;

export interface Call {
  readonly method?: string;
  readonly path: string;
  /** The noisy tenant's admin, unless it says otherwise. */
  readonly headers?: Record<string, string | number>;
  /** Bytes go as they are, and anything else as JSON. */
  readonly body?: object;
}

export interface Reply {
  /** 0 if the connection failed. */
  readonly status: number;
  /** Only its start, so that reading it doesn't hold up the quiet tenant's clock. */
  readonly text: string;
  readonly bytes: number;
  readonly ms: number;
}

/** The noisy tenant's connections. Stopping it drops them all. */
export class NoisyClient {
  private readonly agent = new Agent({ keepAlive: true });
  private isStopped = false;

  constructor(
    private readonly server: Addresses,
    private readonly authorization: string,
  ) {}

  async send(call: Call): Promise<Reply> {
    const started = performance.now();
    const reply = { status: 0, text: '', bytes: 0 };
    try {
      const response = await this.head(call);
      response.on('data', (chunk: Buffer) => {
        if (reply.bytes < KEPT_BYTES) reply.text += chunk.toString('utf8', 0, KEPT_BYTES);
        reply.bytes += chunk.length;
      });
      await finished(response);
      reply.status = response.statusCode ?? 0;
    } catch (error) {
      if (this.isStopped) throw error;
    }
    return { ...reply, ms: performance.now() - started };
  }

  /** Waits for the answer's headers, and reads no further. */
  async head(call: Call): Promise<IncomingMessage> {
    const { body } = call;
    const sent = this.open(call).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return response.on('error', () => undefined);
  }

  /** Leaves the body to the caller. */
  open({ path, body, method = body ? 'POST' : 'GET', headers }: Call): ClientRequest {
    if (this.isStopped) throw new Error('The noise has been stopped');
    const { adminUrl, apiUrl } = this.server;
    return request((path.startsWith('/api/v1') ? apiUrl : adminUrl) + path, {
      method,
      agent: this.agent,
      headers: {
        authorization: this.authorization,
        'content-type': 'application/json',
        ...headers,
      },
    }).on('error', () => undefined);
  }

  stop(): void {
    this.isStopped = true;
    this.agent.destroy();
  }
}
