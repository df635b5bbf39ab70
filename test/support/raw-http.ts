import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { eventually } from './waiting.js';

/** A connection on which a test writes HTTP itself, and reads only when it chooses to. */
export class RawConnection {
  received = '';
  readonly closed: Promise<unknown>;

  private constructor(readonly socket: Socket) {
    this.closed = new Promise((resolve) =>
      socket.on('error', () => undefined).on('close', resolve),
    );
  }

  static async open(url: string) {
    const socket = connect(Number(new URL(url).port), '127.0.0.1');
    await once(socket, 'connect');
    return new RawConnection(socket);
  }

  /** `line` is such as `GET /healthz`. */
  send(line: string, headers: Record<string, string | number> = {}, body = '') {
    const fields = Object.entries({ host: 'localhost', ...headers }).map((pair) => pair.join(': '));
    this.socket.write([`${line} HTTP/1.1`, ...fields, '', body].join('\r\n'));
    return this;
  }

  /** Reads until what has come matches, and then stops reading. */
  async readUntil(pattern: RegExp) {
    const collect = (chunk: Buffer) => {
      this.received += chunk.toString('latin1');
      if (pattern.test(this.received)) this.socket.pause();
    };
    this.socket.on('data', collect).resume();
    await eventually(() => {
      if (!pattern.test(this.received))
        throw new Error(`Got only ${JSON.stringify(this.received)}`);
    }).finally(() => this.socket.off('data', collect));
    return this.received;
  }

  /** The status of the first answer, which may be 100. */
  async status() {
    return Number((await this.readUntil(/\r\n\r\n/)).split(' ')[1]);
  }
}
