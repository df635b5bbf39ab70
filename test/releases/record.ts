// Has a release write its fixtures: `npx tsx test/releases/record.ts <name> <built checkout>`.
// They are made once for a release, and never again to make a test pass.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CmsProcess } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { requireProgram } from '../support/system-packages.js';
import { DatabaseHost, ENGINES, type EngineName } from '../support/test-database.js';
import { Subscriber, TO_LOOPBACK } from '../webhooks/subscriber.js';
import { playLedgerScenario } from './ledger-scenario.js';
import { DUE_IN_MS, SUBSCRIBER_ADDRESS } from './library-scenario.js';
import { DATABASE_FILES, Fixtures, type Recording } from './recording.js';
import { saveRecords } from './redis-records.js';
import { playScenario } from './scenario.js';

const [release, checkout] = process.argv.slice(2);
assert(release && checkout, 'Give the name of the release, and the path of its built checkout.');
const fixtures = new Fixtures(release);
const built = (path: string) => resolve(checkout, path);
assert(existsSync(built('dist/main.js')), `${checkout} has no build. Run npm ci there.`);
assert(!existsSync(fixtures.path('')), `${release} has been recorded already.`);

async function recordData(engine: EngineName) {
  const [host, redis] = [await DatabaseHost.start(engine), await RedisServer.start()];
  const database = await host.create();
  const subscriber = await Subscriber.start();
  const cms = await CmsProcess.start({
    main: built('dist/main.js'),
    env: { DATABASE_URL: database.url, REDIS_URL: redis.url, ...TO_LOOPBACK },
    redirects: { [SUBSCRIBER_ADDRESS]: subscriber.port },
  });
  try {
    const played = await playScenario(cms, subscriber);
    await cms.kill('SIGTERM');
    // The recording ends once the pending work is due, so that no test has to wait for it.
    await sleep(DUE_IN_MS);
    const recording: Recording = {
      ...played,
      endedAt: Date.now(),
      redis: await saveRecords(redis.url),
      files: readFolder(join(cms.folder, 'data/media')),
    };
    fixtures.write(`${engine}.json.gz`, JSON.stringify(recording));
    if (engine === 'sqlite') await database.query('pragma wal_checkpoint(truncate)');
    const copy = engine === 'sqlite' ? readSqlite : dumpPostgres;
    fixtures.write(DATABASE_FILES[engine], copy(database.url));
  } finally {
    subscriber.stop();
    await Promise.all([cms.stop(), redis.stop(), host.stop()]);
  }
}

async function recordLedger() {
  const host = await DatabaseHost.start('postgres');
  try {
    const { url } = await host.create();
    const build = {
      ...(await import(createRequire(built('package.json')).resolve('@nestjs/core'))),
      ...(await import(built('dist/idempotency/index.js'))),
      ...(await import(built('dist/idempotency/pg/index.js'))),
    };
    fixtures.write('ledger.json.gz', JSON.stringify(await playLedgerScenario(build, url)));
    fixtures.write('ledger.sql.gz', dumpPostgres(url));
  } finally {
    await host.stop();
  }
}

const readSqlite = (url: string) => readFileSync(url.replace('sqlite:', ''));

/** Plain SQL, without the commands that only psql of the same version knows. */
function dumpPostgres(url: string) {
  const args = ['--inserts', '--no-owner', url];
  const dump = execFileSync(requireProgram('pg_dump'), args, { encoding: 'utf8' });
  return dump.replace(/^\\(un)?restrict .*\n/gm, '');
}

function readFolder(folder: string) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(
    files.map((name) => [name, readFileSync(join(folder, name), 'base64')]),
  );
}

for (const engine of ENGINES) await recordData(engine);
await recordLedger();
