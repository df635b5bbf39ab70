import { execFileSync } from 'node:child_process';
import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const RELEASE = join(ROOT, 'release');
const TSC = createRequire(import.meta.url).resolve('typescript/bin/tsc');

export const ROOT_MANIFEST = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

// Nest 11's Jest can load only CommonJS, and Nest 12's only ES modules.
const FORMATS = {
  esm: { type: 'module', flags: [] },
  cjs: {
    type: 'commonjs',
    flags: ['--module', 'commonjs', '--moduleResolution', 'bundler', '--noCheck'],
  },
};

/** The value in `exports` for this file of both builds. */
export const entry = (file) => ({ import: `./esm/${file}`, require: `./cjs/${file}` });

function writeManifest(folder, manifest) {
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
}

/** Compiles a project in both formats, and writes it into release/ as a folder and as a tarball. */
export function pack({ project, readme, manifest }) {
  const folder = join(RELEASE, manifest.name.slice(1).replace('/', '-'));
  rmSync(folder, { recursive: true, force: true });
  for (const [name, { type, flags }] of Object.entries(FORMATS)) {
    const outDir = join(folder, name);
    const args = [TSC, '--project', project, '--outDir', outDir, ...flags];
    execFileSync(process.execPath, args, { cwd: ROOT, stdio: 'inherit' });
    writeManifest(outDir, { type });
  }
  const { version, license, engines } = ROOT_MANIFEST;
  writeManifest(folder, {
    name: manifest.name,
    version,
    license,
    engines,
    type: 'commonjs',
    sideEffects: false,
    main: './cjs/index.js',
    types: './cjs/index.d.ts',
    files: Object.keys(FORMATS),
    ...manifest,
  });
  copyFileSync(join(ROOT, readme), join(folder, 'README.md'));
  copyFileSync(join(ROOT, 'LICENSE'), join(folder, 'LICENSE'));

  const tarball = execFileSync('npm', ['pack', '--silent', '--pack-destination', '..'], {
    cwd: folder,
    encoding: 'utf8',
    shell: process.platform === 'win32',
  });
  console.log(relative(ROOT, join(RELEASE, tarball.trim())));
}
