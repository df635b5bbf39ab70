import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { Answer } from '../support/api-client.js';
import { RELEASES, type Release } from '../support/release-build.js';
import type { EngineName, TestDatabase } from '../support/test-database.js';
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

/** What a release left in the folder of its name. */
export class Fixtures {
  constructor(readonly release: Release) {}

  /** The module's entries. `PgLedger`, steps and the outbox came together, with `/pg`. */
  get entries() {
    return ['index', 'testing/index', ...(this.hasPgLedger ? ['pg/index'] : [])];
  }

  get hasPgLedger() {
    return this.release !== '1c408bc';
  }

  path(name: string) {
    return fileURLToPath(new URL(`${this.release}/${name}`, import.meta.url));
  }

  read(name: string) {
    return gunzipSync(readFileSync(this.path(name)));
  }

  write(name: string, content: string | Buffer) {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, name.endsWith('.gz') ? gzipSync(content) : content);
  }

  recording(engine: EngineName): Recording {
    return JSON.parse(this.read(`${engine}.json.gz`).toString());
  }

  /** Fills an empty database with the server's. */
  async restore(engine: EngineName, database: TestDatabase) {
    const content = this.read(DATABASE_FILES[engine]);
    if (engine === 'sqlite') writeFileSync(database.url.replace('sqlite:', ''), content);
    else await database.query(content.toString());
  }
}

export const FIXTURES = RELEASES.map((release) => new Fixtures(release));
