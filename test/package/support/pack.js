import { execFileSync } from 'node:child_process';

export default function pack({ rootDir }) {
  for (const script of ['scripts/pack-module.js', 'scripts/pack-client.js']) {
    execFileSync(process.execPath, [script], { cwd: rootDir, stdio: 'inherit' });
  }
}
