import {
  closeSync,
  existsSync,
  fsyncSync,
  openSync,
  renameSync,
  rmSync,
  truncateSync,
} from 'node:fs';
import { resolve } from 'node:path';
import type { Config } from '../platform/config/config.js';
import { LOCK_TIMEOUT_MS } from '../platform/database/engines/engine.js';
import { SqliteConnection } from '../platform/database/engines/sqlite.connection.js';
import { messageOf } from '../platform/errors/boot.error.js';
import { MediaCopy } from './media-copy.js';

const MAX_SNAPSHOTS = 10;

/** Copies the SQLite database and its files as at one moment. Writers go on, and no migration runs. */
export async function backUp(config: Config, file: string): Promise<string> {
  const location = config.get('DATABASE_URL');
  if (location.engine !== 'sqlite') {
    throw new Error(
      'DATABASE_URL names PostgreSQL, which has its own tool: ' +
        'pg_dump --format=custom --file=onceward.dump "$DATABASE_URL"',
    );
  }
  const target = resolve(file);
  const folder = `${target}.media`;
  const taken = [target, folder].find((path) => existsSync(path));
  if (taken) throw new Error(`${taken} already exists. Name a new file.`);

  const media = config.get('MEDIA_URL');
  const lines = [`Backed up ${location.path} to ${target}`];
  try {
    await writeWhole(target, async (path) => {
      if (media.kind === 'folder') {
        lines.push(...(await withFiles(location.path, path, new MediaCopy(media.path, folder))));
      } else if (snapshot(location.path, path).length > 0) {
        lines.push(`Its files are in the bucket ${media.bucket}, which was not copied`);
      }
    });
  } catch (error) {
    throw new Error(`Can't back up to ${target}: ${messageOf(error)}`, { cause: error });
  }
  return lines.join('\n');
}

/** A file that is deleted before its turn calls for a new snapshot. Gives the lines to report. */
async function withFiles(source: string, target: string, copy: MediaCopy): Promise<string[]> {
  try {
    let missing = new Set<string>();
    for (let round = 1; ; round++) {
      const before = missing;
      missing = new Set(await copy.hold(snapshot(source, target)));
      // One that a later snapshot still names was not deleted, but lost.
      if ([...missing].every((id) => before.has(id))) break;
      if (round === MAX_SNAPSHOTS) throw new Error('files are being deleted; try again later');
    }
    const count = copy.finish();
    const lost = [...missing].slice(0, 10).join(', ');
    return [
      count > 0 && `Copied the media files, ${count} in all, to ${copy.target}`,
      lost && `Warning: MEDIA_URL lacks the bytes of ${missing.size} of the files, such as ${lost}`,
    ].filter((line): line is string => Boolean(line));
  } finally {
    copy.discard();
  }
}

/** Gives the ids of the files that it names. */
function snapshot(source: string, target: string): string[] {
  truncateSync(target);
  const connection = new SqliteConnection(source, LOCK_TIMEOUT_MS);
  const run = (sql: string, ...parameters: string[]): unknown[] =>
    connection.query({ sql, parameters }).rows;
  try {
    run('vacuum into ?', target);
    run('attach ? as copy', target);
    // An earlier release's database has no such table.
    const hasFiles = run("select 1 from copy.sqlite_master where name = 'media'").length > 0;
    const files = (hasFiles ? run('select id from copy.media') : []) as { id: string }[];
    run('detach copy');
    return files.map(({ id }) => id);
  } finally {
    connection.close();
  }
}

/** The file gets its name only once it is whole and on disk. It holds secrets, so it is private. */
async function writeWhole(target: string, fill: (path: string) => Promise<void>): Promise<void> {
  const partial = `${target}.${process.pid}.partial`;
  const descriptor = openSync(partial, 'wx', 0o600);
  try {
    await fill(partial);
    fsyncSync(descriptor);
    renameSync(partial, target);
  } finally {
    closeSync(descriptor);
    rmSync(partial, { force: true });
  }
}
