import { connect, type Socket } from 'node:net';
import { parseAnswer, type Answer } from './http.js';

const ANSWER_TIMEOUT_MS = 30_000;
/** Node's server closes a connection that idles for 5 s, and a request must not race with that. */
const LONGEST_IDLE_MS = 4000;
const READ_BUFFER = Buffer.alloc(65_536);

/**
 * One keep-alive connection, with one request at a time. It shares its cores with the server, so
 * it does far less than an HTTP client: it knows only answers that have a `Content-Length`.
 */
export class Connection {
  private readonly socket: Socket;
  private received = '';
  private answeredAt = performance.now();
  private closing = false;
  private waiting?: { resolve(answer: Answer): void; reject(error: Error): void };

  constructor(port: number) {
    const onread = { buffer: READ_BUFFER, callback: (bytes: number) => this.read(bytes) };
    this.socket = connect({ host: '127.0.0.1', port, noDelay: true, onread })
      .setTimeout(ANSWER_TIMEOUT_MS, () => this.fail(new Error('no answer within 30 s')))
      .on('error', (error: NodeJS.ErrnoException) => this.fail(new Error(error.code)))
      .on('close', () => this.fail(new Error('connection closed without an answer')));
  }

  get usable(): boolean {
    const isFresh = performance.now() - this.answeredAt < LONGEST_IDLE_MS;
    return isFresh && !this.closing && this.socket.writable;
  }

  send(request: string): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.waiting = { resolve, reject };
      this.socket.write(request, 'latin1', this.socket.writable ? undefined : reject);
    });
  }

  close(): void {
    this.socket.destroy();
  }

  private read(bytes: number): boolean {
    this.received += READ_BUFFER.toString('latin1', 0, bytes);
    const answer = parseAnswer(this.received);
    if (answer) {
      this.received = '';
      this.answeredAt = performance.now();
      this.closing = answer.head.includes('\r\nConnection: close');
      this.waiting?.resolve(answer);
      this.waiting = undefined;
    }
    return true;
  }

  private fail(error: Error): void {
    this.waiting?.reject(error);
    this.close();
  }
}
