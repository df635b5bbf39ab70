import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The baseline's module runs from a copy here, so that it loads the same Nest as the application. */
export const BASELINE_COPY = 'bench/dist/baseline';

export function fromRoot(path: string): string {
  return fileURLToPath(new URL(`../../${path}`, import.meta.url));
}

/** The full path of a file to write, whose folder then exists. */
export function outputFile(path: string): string {
  mkdirSync(dirname(fromRoot(path)), { recursive: true });
  return fromRoot(path);
}
