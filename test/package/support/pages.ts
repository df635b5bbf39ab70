import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { requireProgram } from '../../support/system-packages.js';
import { ROOT, run } from './project.js';

export const readPage = (path: string) => readFileSync(join(ROOT, path), 'utf8');

export const codeBlocks = (page: string) =>
  [...readPage(page).matchAll(/^```\w+\n([^]*?)^```$/gm)].map(([, code]) => code!);

/** The first code block of a page that has this text in it. */
export function codeWith(text: string, page: string) {
  const block = codeBlocks(page).find((code) => code.includes(text));
  if (block === undefined) throw new Error(`${page} has no code with ${text}`);
  return block;
}

/** The files that the README in this folder links to, and that are not there. */
export function deadLinks(folder: string) {
  const readme = readFileSync(join(folder, 'README.md'), 'utf8');
  const files = [...readme.matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, file]) => file!);
  return files.filter((file) => !existsSync(join(folder, file)));
}

/** Runs a page's `curl -i` commands against a port of the test's, and gives their answers. */
export async function curlAnswers(commands: string, port: number) {
  requireProgram('curl');
  const script = commands.replaceAll('localhost:3000', `127.0.0.1:${port}`);
  const output = await run(ROOT, 'sh', ['-ec', script], { no_proxy: '*' });
  return output.split(/(?=HTTP\/1\.1 )/).map((answer) => ({
    status: Number(answer.split(' ')[1]),
    replayed: /^idempotency-replayed: (\w+)/im.exec(answer)?.[1],
    body: JSON.parse(answer.split('\r\n\r\n')[1]!),
  }));
}
