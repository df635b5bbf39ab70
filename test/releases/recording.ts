import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import type { EngineName, TestDatabase } from '../support/test-database.js';
import type { Library } from './library-scenario.js';
import type { RedisRecords } from './redis-records.js';
import type { Exchange } from './transcript.js';

/** The releases whose data this build must open, from the oldest. Each has a folder here. */
const RELEASES = ['1c408bc', 'b4b349c', '3f4b817'];

/** The operator's own secret, which the release was given for its last writes. */
export const OPERATOR_SECRET = 'a-secret-that-the-operator-set-later-on';

export const DATABASE_FILES = { sqlite: 'sqlite.db.gz', postgres: 'postgres.sql.gz' };

/** What the release was asked and what it answered, and what it left in Redis. */
export interface Recording {
  endedAt: number;
  writes: Exchange[];
  reads: Exchange[];
  /** The admin's list of keys. */
  keys: any[];
  editor: { email: string; refreshToken: string };
  redis: RedisRecords;
  /** A tenant with files, drafts, webhooks and captures. The first two recordings have none. */
  library?: Library;
  /** The media folder: each file's bytes in base64, by its path. */
  files?: Record<string, string>;
}

/** What a release left in the folder of its name. */
export class Fixtures {
  constructor(readonly release: string) {}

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
    writeFileSync(path, gzipSync(content));
  }

  recording(engine: EngineName): Recording {
    return JSON.parse(this.read(`${engine}.json.gz`).toString());
  }

  /** Fills an empty folder, for `MEDIA_URL`, with the files that go with that engine's database. */
  restoreMedia(engine: EngineName, folder: string) {
    for (const [name, bytes] of Object.entries(this.recording(engine).files ?? {})) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), bytes, 'base64');
    }
  }

  /** Fills an empty database with the server's. */
  async restore(engine: EngineName, database: TestDatabase) {
    const content = this.read(DATABASE_FILES[engine]);
    if (engine === 'sqlite') writeFileSync(database.url.replace('sqlite:', ''), content);
    else await database.query(content.toString());
  }
}

export const FIXTURES = RELEASES.map((release) => new Fixtures(release));
