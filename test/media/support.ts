import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';
import sharp from 'sharp';
import { ok, type ApiClient, type SendOptions } from '../support/api-client.js';
import { multipart, type Part } from '../support/multipart.js';
import { BUCKET, s3Env, S3Server } from '../support/s3-server.js';
import { TcpProxy } from '../support/tcp-proxy.js';

export const MEDIA = '/api/admin/media';
export const BACK_ENDS = ['folder', 's3'] as const;

export const sha256 = (bytes: Buffer | string) => createHash('sha256').update(bytes).digest('hex');

export const file = (filename: string, content: Buffer | string): Part => [
  'file',
  { filename, content },
];

export function upload(client: ApiClient, parts: Part[], options: SendOptions = {}, path = MEDIA) {
  const { body, headers } = multipart(...parts);
  return client.post(path, body, { ...options, headers: { ...headers, ...options.headers } });
}

/** Uploads one file, and gives its record. */
export async function stored(client: ApiClient, ...parts: Part[]) {
  return (await ok(upload(client, parts)))[0];
}

export const picture = (width: number, height: number, background = '#c00') =>
  sharp({ create: { width, height, channels: 3, background } });

function filesIn(folder: string) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)));
}

/** One S3 server for the enclosing `describe`. */
export function useS3() {
  let server: S3Server;
  beforeAll(async () => void (server = await S3Server.start()), 600_000);
  afterAll(() => server?.stop());
  return () => server;
}

/** An empty place for files, for the enclosing `describe`: a folder, or else a prefix in S3. */
export function useStorage(s3?: () => S3Server) {
  let folder: string;
  let proxy: TcpProxy;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'onceward-media-'));
    if (s3) proxy = await TcpProxy.start(s3().port);
  });
  afterAll(async () => {
    await proxy?.stop();
    rmSync(folder, { recursive: true, force: true });
  });
  const prefix = () => `${relative(tmpdir(), folder)}/`;

  return {
    env: () =>
      s3
        ? { MEDIA_URL: `s3://${BUCKET}/${prefix()}`, TMPDIR: folder, ...s3Env(proxy.port) }
        : { MEDIA_URL: `file:${folder}` },

    /** Every blob and every staged file. */
    contents: async () => [...filesIn(folder), ...((await s3?.().keys(prefix())) ?? [])].sort(),

    /** Runs `work` while no blob can be reached. The storage must hold one already. */
    async away(work: () => Promise<void>) {
      const blobs = join(folder, 'v1');
      if (s3) {
        Object.assign(proxy, { dropRequests: true, onRequest: () => proxy.cut() });
        return work().finally(() => Object.assign(proxy, { dropRequests: false, onRequest: null }));
      }
      renameSync(blobs, `${blobs}-away`);
      writeFileSync(blobs, '');
      return work().finally(() => {
        rmSync(blobs);
        renameSync(`${blobs}-away`, blobs);
      });
    },
  };
}
