import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { requireProgram } from './system-packages.js';

const README = readFileSync(new URL('../../README.md', import.meta.url), 'utf8');
const QUICKSTART = /^## Quickstart$(.*?)^## /ms.exec(README)![1]!;

/**
 * Runs the README's quickstart as it is written, against a new server's two addresses, and checks
 * the answers against the README's own table. Gives the answers of that table's rows.
 */
export async function runQuickstart(adminUrl: string, apiUrl: string, setupToken: string) {
  requireProgram('curl');
  const script = [...QUICKSTART.matchAll(/^```sh$(.*?)^```$/gms)]
    .map(([, commands]) => commands)
    .join('')
    .replaceAll('localhost:3001', new URL(adminUrl).host)
    .replaceAll('localhost:3002', new URL(apiUrl).host)
    .replace('paste-it-here', setupToken);
  const { stdout, stderr } = await promisify(execFile)('bash', ['--norc', '-euc', script], {
    env: { PATH: process.env.PATH },
  });
  assert.equal(stderr, '');

  const [definition, ...answers] = stdout.split(/^(?=HTTP\/1\.1 )/m);
  const rows = [...QUICKSTART.matchAll(/^\|[^|]+\| (\d{3}) \|(?: `(.*?)`)? \|/gm)];
  assert.match(definition!, /^HTTP\/1\.1 200/);
  assert.equal(answers.length, rows.length);
  return rows.map(([, status, shown = ''], index) => {
    const answer = answers[index]!;
    assert.ok(answer.startsWith(`HTTP/1.1 ${status}`) && answer.includes(shown), answer);
    const body = answer.slice(answer.indexOf('\r\n\r\n')).trim();
    return body === '' ? undefined : JSON.parse(body);
  });
}
