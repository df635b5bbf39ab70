import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export function fromRoot(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** The full path of a file to write, whose folder then exists. */
export function outputFile(path: string): string {
  mkdirSync(dirname(fromRoot(path)), { recursive: true });
  return fromRoot(path);
}
