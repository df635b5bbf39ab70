import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { Answer, ApiClient } from '../support/api-client.js';
import { endWithThisProcess } from '../support/child-process.js';
import { redirectEnv } from '../support/redirect.js';

export const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

/** The test is the proxy, so that each case can come from an address of its own. */
export const BEHIND_A_PROXY = { TRUSTED_PROXIES: '127.0.0.1' };

interface RunOptions {
  cwd: string;
  env?: Record<string, string>;
  input?: string;
}

/** Runs `onceward` to its end. */
export async function onceward(args: string[], { cwd, env, input = '' }: RunOptions) {
  const child = spawn(process.execPath, [MAIN, ...args], {
    cwd,
    env: { PATH: process.env.PATH, ...redirectEnv(), ...env },
  });
  endWithThisProcess(child);
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  child.stdin.on('error', () => undefined).end(input);
  const [code] = await once(child, 'close');
  return { code, ...output };
}

let addresses = 0;

/** The same caller, forwarded for an address that nothing has been counted against. */
export function fromNewAddress(client: ApiClient) {
  addresses += 1;
  return client.with({ 'x-forwarded-for': `10.0.${addresses >> 8}.${addresses & 255}` });
}

/** Sends `count` requests at once, and gives how many got each status. */
export async function tally(count: number, send: (index: number) => Promise<Answer>) {
  const answers = await Promise.all(Array.from({ length: count }, (_, index) => send(index)));
  const statuses: Record<number, number> = {};
  for (const { status } of answers) statuses[status] = (statuses[status] ?? 0) + 1;
  return statuses;
}

export const POST_TYPE = { name: 'post', fields: [{ name: 'title', field_type: 'text' }] };
export const POSTS = '/api/v1/content/post';
export const A_POST = { data: { title: 'Launch post' } };
