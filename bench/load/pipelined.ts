import { connect } from 'node:net';
import { contentLengthOf, parseAnswer, type Answer } from './http.js';

export interface Pipelines {
  readonly url: string;
  readonly connections: number;
  /** How many requests a connection sends in one write, once it has all the answers before. */
  readonly depth: number;
  readonly count: number;
}

/** For a load whose size matters, and not its latency. `check` throws if an answer is wrong. */
export async function pipelined(
  { url, connections, depth, count }: Pipelines,
  nextRequest: () => string,
  check: (answer: Answer) => void,
): Promise<void> {
  let left = count;

  async function keepSending(): Promise<void> {
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
    const send = (): number => {
      const size = Math.min(depth, left);
      left -= size;
      socket.write(Array.from({ length: size }, nextRequest).join(''), 'latin1');
      return size;
    };
    let due = send();
    let received = '';
    if (due === 0) return void socket.destroy();
    for await (const chunk of socket.setEncoding('latin1')) {
      received += chunk as string;
      for (let answer; (answer = parseAnswer(received)); due--) {
        const length = contentLengthOf(answer.head);
        check({ ...answer, body: answer.body.slice(0, length) });
        received = answer.body.slice(length);
      }
      if (due === 0 && (due = send()) === 0) return;
    }
    throw new Error('connection closed without an answer');
  }

  await Promise.all(Array.from({ length: connections }, keepSending));
}
