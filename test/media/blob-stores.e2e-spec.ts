import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { openBlobStore, parseBlobUrl } from '../../src/cms/platform/blobs/blob-location.js';
import type { BlobStore, ByteRange } from '../../src/cms/platform/blobs/blob-store.js';
import { s3Env } from '../support/s3-server.js';
import { BACK_ENDS, sha256, useS3, useStorage } from './support.js';

describe.each(BACK_ENDS)('the blob store on %s', (backEnd) => {
  const storage = useStorage(backEnd === 's3' ? useS3() : undefined);
  const environment = process.env;
  let store: BlobStore;

  beforeAll(async () => {
    const env = storage.env();
    const others = Object.entries(environment).filter(([name]) => !name.startsWith('AWS_'));
    process.env = { ...Object.fromEntries(others), ...env };
    store = await openBlobStore(parseBlobUrl(env.MEDIA_URL)!);
    mkdirSync(folder(), { recursive: true });
  });
  afterAll(() => void (process.env = environment));

  const folder = () => storage.env().TMPDIR ?? store.stagingFolder;
  function put(key: string, content: Buffer | string) {
    const path = join(folder(), randomBytes(8).toString('hex'));
    writeFileSync(path, content);
    return store.put(key, path);
  }
  const read = async (key: string, range?: ByteRange) => buffer((await store.read(key, range))!);

  it.each([0, 1, 9_000_000])('gives back %d bytes', async (size) => {
    const content = randomBytes(size);
    await put(`v1/a/${size}`, content);
    expect(sha256(await read(`v1/a/${size}`))).toBe(sha256(content));
    expect(await store.sizeOf(`v1/a/${size}`)).toBe(size);
    expect(await storage.contents()).toContain(`v1/a/${size}`);
  });

  it('gives a range with both of its ends', async () => {
    await put('v1/digits', '0123456789');
    expect(String(await read('v1/digits', { start: 2, end: 4 }))).toBe('234');
    expect(String(await read('v1/digits', { start: 9, end: 9 }))).toBe('9');
  });

  it('keeps one of the blobs that are put under a key at once, whole', async () => {
    const contents = ['a', 'b', 'c'].map((letter) => letter.repeat(300_000));
    await Promise.all(contents.map((content) => put('v1/b/same', content)));
    expect(contents.map(sha256)).toContain(sha256(await read('v1/b/same')));
  });

  it('removes one blob, also twice, and then knows nothing of it', async () => {
    await Promise.all([put('v1/c/one', 'a'), put('v1/c/one.small', 'b')]);
    for (const key of ['v1/c/one', 'v1/c/one', 'v1/never/there']) await store.remove(key);
    expect(await store.read('v1/c/one')).toBeUndefined();
    expect(await store.sizeOf('v1/c/one')).toBeUndefined();
    expect(await store.sizeOf('v1/c/one.small')).toBe(1);
  });

  it('serves a reader while many others take nothing', async () => {
    await put('v1/large', randomBytes(2_000_000));
    const idle = await Promise.all(Array.from({ length: 60 }, () => store.read('v1/large')));
    expect(await read('v1/large', { start: 0, end: 0 })).toHaveLength(1);
    for (const stream of idle) stream!.destroy();
  });

  it('fails while it is away, and never says that a blob is missing or removed', async () => {
    await put('v1/kept', 'a');
    await storage.away(async () => {
      await expect(put('v1/d/new', 'a')).rejects.toThrow();
      await expect(store.read('v1/kept')).rejects.toThrow();
      await expect(store.sizeOf('v1/kept')).rejects.toThrow();
      await expect(store.remove('v1/kept')).rejects.toThrow();
    });
    expect(String(await read('v1/kept'))).toBe('a');
  });
});

describe("a bucket that responds as the providers' docs say it may", () => {
  const storage = useStorage();
  const environment = process.env;
  type Step = (request: IncomingMessage, response: ServerResponse, body: Buffer) => void;
  const steps: Step[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    steps.shift()!(request, response, body);
  });
  const refuse =
    (status: number, code: string): Step =>
    (_request, response) =>
      response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);
  let store: BlobStore;

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const others = Object.entries(environment).filter(([name]) => !name.startsWith('AWS_'));
    const { port } = server.address() as AddressInfo;
    process.env = { ...Object.fromEntries(others), ...s3Env(port) };
    store = await openBlobStore(parseBlobUrl('s3://files')!);
  });
  afterAll(() => {
    process.env = environment;
    server.close().closeAllConnections();
  });

  it('has removed a key that is missing, but nothing if the bucket is', async () => {
    steps.push(refuse(404, 'NoSuchKey'), refuse(404, 'NoSuchBucket'));
    await store.remove('a');
    await expect(store.remove('a')).rejects.toMatchObject({ name: 'NoSuchBucket' });
  });

  it('gets a put again after SlowDown, with its checksum, but not after a refusal', async () => {
    const [path, content] = [join(storage.env().MEDIA_URL.slice(5), 'a'), randomBytes(200_000)];
    writeFileSync(path, content);
    let received: unknown;
    steps.push(refuse(503, 'SlowDown'), (request, response, body) => {
      received = [request.headers['content-md5'], sha256(body)];
      response.end();
    });
    await store.put('a', path);
    expect(received).toEqual([createHash('md5').update(content).digest('base64'), sha256(content)]);
    steps.push(refuse(403, 'AccessDenied'));
    await expect(store.put('a', path)).rejects.toMatchObject({ name: 'AccessDenied' });
  });

  it('is asked for the rest of a download that it cuts, unless nothing more comes', async () => {
    const asked: unknown[] = [];
    let open: ServerResponse;
    const send =
      (length: number, text: string): Step =>
      ({ headers }, response) => {
        asked.push([headers.range, headers['if-match']]);
        open = response.writeHead(206, { 'content-length': length, etag: '"a"' });
        response.write(text);
      };
    const cutAtOnce: Step = (_request, response) => {
      response.writeHead(206, { 'content-length': 2 }).flushHeaders();
      response.socket!.end();
    };
    steps.push(send(6, '23'), send(4, '45'), cutAtOnce);
    let text = '';
    const reading = async () => {
      for await (const chunk of (await store.read('a', { start: 2, end: 7 }))!) {
        text += chunk;
        open.destroy();
      }
    };
    await expect(reading()).rejects.toMatchObject({ code: 'ECONNRESET' });
    expect([text, ...asked]).toEqual(['2345', ['bytes=2-7', undefined], ['bytes=4-7', '"a"']]);
  });
});

it.each([
  ['file:./data/media', { kind: 'folder', path: resolve('data/media') }],
  ['FILE:///srv/my%20files', { kind: 'folder', path: '/srv/my files' }],
  ['s3://files', { kind: 's3', bucket: 'files', prefix: '' }],
  ['S3://files//a/b/', { kind: 's3', bucket: 'files', prefix: 'a/b/' }],
  ...['file:', 'file://data/media', 's3://', 's3://a:b@files', 's3://files/a?b', './data'].map(
    (url): [string, undefined] => [url, undefined],
  ),
])('reads MEDIA_URL=%s', (url, location) => expect(parseBlobUrl(url)).toEqual(location));
