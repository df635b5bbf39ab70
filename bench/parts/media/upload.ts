import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { CmsServer } from '../../rig/cms-server.js';

export const MIB = 2 ** 20;

export interface Stored {
  readonly id: string;
  readonly url: string;
  readonly sha256: string;
  readonly has_sizes: boolean;
}

/** Sends a public file of `block`, so many times over, with a key. Checks that it arrived whole. */
export async function upload(server: CmsServer, block: Buffer, times = 1): Promise<Stored> {
  const boundary = randomUUID();
  const part = `--${boundary}\r\nContent-Disposition: form-data; name=`;
  const digest = createHash('sha256');
  function* body(): Generator<Buffer | string> {
    yield `${part}"public"\r\n\r\ntrue\r\n${part}"file"; filename="file"\r\n\r\n`;
    for (let sent = 0; sent < times; sent++) {
      digest.update(block);
      yield block;
    }
    yield `\r\n--${boundary}--\r\n`;
  }
  const headers = {
    authorization: server.authorization,
    'content-type': `multipart/form-data; boundary=${boundary}`,
    'idempotency-key': boundary,
  };
  const sending = request(`${server.cms.apiUrl}/api/v1/media`, { method: 'POST', headers });
  const [[response]] = await Promise.all([
    once(sending, 'response') as Promise<[IncomingMessage]>,
    pipeline(body, sending),
  ]);
  const answer = await text(response);
  assert(response.statusCode === 201, `An upload got ${answer}`);
  const [stored] = JSON.parse(answer) as [Stored];
  assert(stored.sha256 === digest.digest('hex'), 'An upload did not arrive whole');
  return stored;
}
