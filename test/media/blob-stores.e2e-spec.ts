import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { parseBlobUrl } from '../../src/cms/platform/blobs/blob-location.js';
import type { BlobStore, ByteRange } from '../../src/cms/platform/blobs/blob-store.js';
import { openBlobStore } from '../../src/cms/platform/blobs/open-blob-store.js';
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

it.each([
  ['file:./data/media', { kind: 'folder', path: resolve('data/media') }],
  ['FILE:///srv/my%20files', { kind: 'folder', path: '/srv/my files' }],
  ['s3://files', { kind: 's3', bucket: 'files', prefix: '' }],
  ['S3://files//a/b/', { kind: 's3', bucket: 'files', prefix: 'a/b/' }],
  ...['file:', 'file://data/media', 's3://', 's3://a:b@files', 's3://files/a?b', './data'].map(
    (url): [string, undefined] => [url, undefined],
  ),
])('reads MEDIA_URL=%s', (url, location) => expect(parseBlobUrl(url)).toEqual(location));
