import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The commit of the release that this build must stay compatible with. */
export const RELEASE = '1c408bc';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
// Below node_modules, the release finds the same libraries as this build, and no tool looks at it.
const FOLDER = join(ROOT, 'node_modules/.cache/onceward', RELEASE);
const SOURCES = ['src', 'package.json', 'tsconfig*.json'];

/**
 * The full path of a file in the release's build, such as `dist/main.js` for `CmsProcess`'s `main`.
 * The first call builds it from git's history, without the console and the OpenAPI descriptions.
 */
export function fromRelease(path: string): string {
  if (!existsSync(FOLDER)) build();
  return join(FOLDER, path);
}

function build(): void {
  const sources = archive();
  mkdirSync(dirname(FOLDER), { recursive: true });
  const draft = mkdtempSync(`${FOLDER}-`);
  try {
    execFileSync('tar', ['-x'], { cwd: draft, input: sources });
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { cwd: draft });
    renameSync(draft, FOLDER);
  } catch (error) {
    // Another test worker may have finished the same build first.
    if (!existsSync(FOLDER)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function archive(): Buffer {
  const options = { cwd: ROOT, maxBuffer: 64 << 20 };
  const git = spawnSync('git', ['archive', RELEASE, ...SOURCES], options);
  if (git.status === 0) return git.stdout;
  throw new Error(
    `The release ${RELEASE} is built from git's history, which this checkout lacks ` +
      `(${git.error?.message ?? git.stderr.toString().trim()}).\n` +
      'In a shallow clone, run: git fetch --unshallow',
  );
}
