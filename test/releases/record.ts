// Has the release write the fixtures in its folder: `npx tsx test/releases/record.ts`.
// They are made once for a release, and never again to make a test pass.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { CmsProcess } from '../support/cms-process.js';
import { RedisServer } from '../support/redis-server.js';
import { fromRelease } from '../support/release-build.js';
import { requireProgram } from '../support/system-packages.js';
import { DatabaseHost, ENGINES, type EngineName } from '../support/test-database.js';
import { DATABASE_FILES, fixturePath, writeFixture, type Recording } from './recording.js';
import { saveRecords } from './redis-records.js';
import { playScenario } from './scenario.js';

async function recordData(engine: EngineName) {
  const [host, redis] = [await DatabaseHost.start(engine), await RedisServer.start()];
  const database = await host.create();
  const env = { DATABASE_URL: database.url, REDIS_URL: redis.url };
  const cms = await CmsProcess.start({ main: fromRelease('dist/main.js'), env });
  try {
    const played = await playScenario(cms);
    await cms.kill('SIGTERM');
    const recording: Recording = {
      ...played,
      endedAt: Date.now(),
      redis: await saveRecords(redis.url),
    };
    writeFixture(`${engine}.json.gz`, JSON.stringify(recording));
    if (engine === 'sqlite') await database.query('pragma wal_checkpoint(truncate)');
    const copy = engine === 'sqlite' ? readSqlite : dumpPostgres;
    writeFixture(DATABASE_FILES[engine], copy(database.url));
  } finally {
    await Promise.all([cms.stop(), redis.stop(), host.stop()]);
  }
}

const readSqlite = (url: string) => readFileSync(url.replace('sqlite:', ''));

/** Plain SQL, without the commands that only psql of the same version knows. */
function dumpPostgres(url: string) {
  const args = ['--inserts', '--no-owner', url];
  const dump = execFileSync(requireProgram('pg_dump'), args, { encoding: 'utf8' });
  return dump.replace(/^\\(un)?restrict .*\n/gm, '');
}

/** The module's declarations, as far as its two entries reach. */
async function recordTypes() {
  const outDir = fromRelease('types');
  const flags = ['-p', fromRelease('tsconfig.module.json'), '--emitDeclarationOnly'];
  execFileSync('npx', ['tsc', ...flags, '--outDir', outDir], { stdio: 'inherit' });
  const entries = ['index.d.ts', 'testing/index.d.ts'].map((entry) => `${outDir}/${entry}`);
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] });
  for (const { fileName, text } of program.getSourceFiles()) {
    if (!fileName.startsWith(outDir)) continue;
    const name = `types/${relative(outDir, fileName)}`;
    const style = await resolveConfig(fixturePath(name));
    writeFixture(name, await format(text, { ...style, parser: 'typescript' }));
  }
}

for (const engine of ENGINES) await recordData(engine);
await recordTypes();
