import { maxHeaderSize, STATUS_CODES } from 'node:http';

/** Both are Node's defaults, and count from a request's first byte. */
export const REQUEST_TIMEOUT_MS = 300_000;
export const HEADERS_TIMEOUT_MS = 60_000;

const ANSWERS: Partial<Record<string, [status: number, error: string]>> = {
  HPE_HEADER_OVERFLOW: [431, `the URL and headers are larger than ${maxHeaderSize} bytes together`],
  HPE_CHUNK_EXTENSIONS_OVERFLOW: [413, "a chunk's extensions are too large"],
  ERR_HTTP_REQUEST_TIMEOUT: [
    408,
    `a request has ${HEADERS_TIMEOUT_MS / 1000} s to send its headers, ` +
      `and ${REQUEST_TIMEOUT_MS / 1000} s in all`,
  ],
};

/** The status that Node gives a request it can't read, but with a body that says why. */
export function answerToUnreadable({ code = '', message }: NodeJS.ErrnoException): string {
  const [status, error] = ANSWERS[code] ?? [400, `the request is not valid HTTP: ${message}`];
  const body = JSON.stringify({ error });
  return [
    `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`,
    'Connection: close',
    'Content-Type: application/json; charset=utf-8',
    `Content-Length: ${Buffer.byteLength(body)}`,
    '',
    body,
  ].join('\r\n');
}
