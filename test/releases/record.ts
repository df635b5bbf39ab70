// Has a release write the fixtures in its folder: `npx tsx test/releases/record.ts <commit>`.
// They are made once for a release, and never again to make a test pass.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { CmsProcess } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { fromRelease } from '../support/release-build.js';
import { requireProgram } from '../support/system-packages.js';
import { DatabaseHost, ENGINES, type EngineName } from '../support/test-database.js';
import { playLedgerScenario } from './ledger-scenario.js';
import { DATABASE_FILES, FIXTURES, type Recording } from './recording.js';
import { saveRecords } from './redis-records.js';
import { playScenario } from './scenario.js';

const fixtures = FIXTURES.find(({ release }) => release === process.argv[2])!;
assert(fixtures, 'Name a commit that is in RELEASES.');
assert(!existsSync(fixtures.path('')), `${fixtures.release} has been recorded already.`);
const built = (path: string) => fromRelease(path, fixtures.release);

async function recordData(engine: EngineName) {
  const [host, redis] = [await DatabaseHost.start(engine), await RedisServer.start()];
  const database = await host.create();
  const env = { DATABASE_URL: database.url, REDIS_URL: redis.url };
  const cms = await CmsProcess.start({ main: built('dist/main.js'), env });
  try {
    const played = await playScenario(cms);
    await cms.kill('SIGTERM');
    const recording: Recording = {
      ...played,
      endedAt: Date.now(),
      redis: await saveRecords(redis.url),
    };
    fixtures.write(`${engine}.json.gz`, JSON.stringify(recording));
    if (engine === 'sqlite') await database.query('pragma wal_checkpoint(truncate)');
    const copy = engine === 'sqlite' ? readSqlite : dumpPostgres;
    fixtures.write(DATABASE_FILES[engine], copy(database.url));
  } finally {
    await Promise.all([cms.stop(), redis.stop(), host.stop()]);
  }
}

async function recordLedger() {
  const host = await DatabaseHost.start('postgres');
  try {
    const { url } = await host.create();
    const build = {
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

/** The module's declarations, as far as its entries reach. */
async function recordTypes() {
  const outDir = built('types');
  const flags = ['-p', built('tsconfig.module.json'), '--emitDeclarationOnly'];
  execFileSync('npx', ['tsc', ...flags, '--outDir', outDir], { stdio: 'inherit' });
  const entries = fixtures.entries.map((entry) => `${outDir}/${entry}.d.ts`);
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] });
  for (const { fileName, text } of program.getSourceFiles()) {
    if (!fileName.startsWith(outDir)) continue;
    const name = `types/${relative(outDir, fileName)}`;
    const style = await resolveConfig(fixtures.path(name));
    fixtures.write(name, await format(text, { ...style, parser: 'typescript' }));
  }
}

for (const engine of ENGINES) await recordData(engine);
if (fixtures.hasPgLedger) await recordLedger();
await recordTypes();
