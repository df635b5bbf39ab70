import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The commits of the releases that this build must stay compatible with, from the oldest. */
export const RELEASES = ['1c408bc', 'b4b349c'] as const;

export type Release = (typeof RELEASES)[number];

/** The one that is meant where none is named. */
export const RELEASE = RELEASES[0];

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
// Below node_modules, the release finds the same libraries as this build, and no tool looks at it.
const BUILDS = join(ROOT, 'node_modules/.cache/onceward');
const SOURCES = ['src', 'package.json', 'tsconfig*.json'];

/**
 * The full path of a file in the release's build, such as `dist/main.js` for `CmsProcess`'s `main`.
 * The first call builds it from git's history, without the console and the OpenAPI descriptions.
 */
export function fromRelease(path: string, release: Release = RELEASE): string {
  const folder = join(BUILDS, release);
  if (!existsSync(folder)) build(release, folder);
  return join(folder, path);
}

function build(release: Release, folder: string): void {
  const sources = archive(release);
  mkdirSync(BUILDS, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    execFileSync('tar', ['-x'], { cwd: draft, input: sources });
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json', '--noCheck'], { cwd: draft });
    renameSync(draft, folder);
  } catch (error) {
    // Another test worker may have finished the same build first.
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function archive(release: Release): Buffer {
  const options = { cwd: ROOT, maxBuffer: 64 << 20 };
  const git = spawnSync('git', ['archive', release, ...SOURCES], options);
  if (git.status === 0) return git.stdout;
  throw new Error(
    `The release ${release} is built from git's history, which this checkout lacks ` +
      `(${git.error?.message ?? git.stderr.toString().trim()}).\n` +
      'In a shallow clone, run: git fetch --unshallow',
  );
}
