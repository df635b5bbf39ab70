export interface Answer {
  readonly status: number;
  /** The status line and the headers, as they were sent. */
  readonly head: string;
  readonly body: string;
}

export interface RequestParts {
  readonly authorization: string;
  /** Sent in place of `authorization`. */
  readonly apiKey?: string;
  readonly key?: string;
  /** JSON in ASCII. */
  readonly body?: string;
}

export function requestText(method: string, path: string, parts: RequestParts): string {
  const { authorization, apiKey, key, body } = parts;
  const credentials = apiKey ? `X-API-Key: ${apiKey}` : `Authorization: ${authorization}`;
  let text = `${method} ${path} HTTP/1.1\r\nHost: bench\r\n${credentials}\r\n`;
  if (key !== undefined) text += `Idempotency-Key: ${key}\r\n`;
  if (body === undefined) return `${text}\r\n`;
  return `${text}Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
}

/** The answer in `received`, once all of it is there. */
export function parseAnswer(received: string): Answer | undefined {
  const headEnd = received.indexOf('\r\n\r\n');
  if (headEnd < 0) return undefined;
  const head = received.slice(0, headEnd);
  const body = received.slice(headEnd + 4);
  const length = contentLengthOf(head);
  return body.length < length ? undefined : { status: Number(head.slice(9, 12)), head, body };
}

export function contentLengthOf(head: string): number {
  return Number(/\r\ncontent-length: (\d+)/i.exec(head)?.[1] ?? 0);
}

export function expectAnswer(answer: Answer, status: number, isRight = true): void {
  if (answer.status === status && isRight) return;
  const fault =
    answer.status === status ? 'the wrong content' : `status ${answer.status}, not ${status}`;
  const headers = answer.head.split('\r\n').filter((line) => /^idempoten/i.test(line));
  throw new Error([`An answer had ${fault}:`, ...headers, answer.body.slice(0, 400)].join('\n'));
}
