import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Answer } from '../support/api-client.js';
import { RELEASE } from '../support/release-build.js';
import type { EngineName } from '../support/test-database.js';
import type { RedisRecords } from './redis-records.js';

/** The operator's own secret, which the release was given for its last writes. */
export const OPERATOR_SECRET = 'a-secret-that-the-operator-set-later-on';

export const DATABASE_FILES = { sqlite: 'sqlite.db.gz', postgres: 'postgres.sql.gz' };

export interface Exchange {
  /** Who asked: the headers with their token or API key. */
  caller: Record<string, string>;
  method: string;
  path: string;
  body?: unknown;
  key?: string;
  answer: Answer;
}

/** What the release was asked and what it answered, and what it left in Redis. */
export interface Recording {
  endedAt: number;
  writes: Exchange[];
  reads: Exchange[];
  /** The admin's list of keys. */
  keys: any[];
  editor: { email: string; refreshToken: string };
  redis: RedisRecords;
}

export const fixturePath = (name: string) =>
  fileURLToPath(new URL(`${RELEASE}/${name}`, import.meta.url));

export const readFixture = (name: string) => gunzipSync(readFileSync(fixturePath(name)));

export function writeFixture(name: string, content: string | Buffer) {
  const path = fixturePath(name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, name.endsWith('.gz') ? gzipSync(content) : content);
}

export const readRecording = (engine: EngineName): Recording =>
  JSON.parse(readFixture(`${engine}.json.gz`).toString());
