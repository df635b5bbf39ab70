import { execFileSync } from 'node:child_process';

export default function pack({ rootDir }) {
  execFileSync(process.execPath, ['scripts/pack-module.js'], { cwd: rootDir, stdio: 'inherit' });
}
