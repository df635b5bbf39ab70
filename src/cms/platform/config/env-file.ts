import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { messageOf } from '../errors/boot.error.js';
import { misreadLines, nearMisses } from './env-warnings.js';

/** Why `.env` can't be used, if it is there and can't. `ConfigModule` would throw a stack trace. */
export function envFileFault(): string | undefined {
  try {
    const values = Object.entries(parseEnvFile(readFileSync('.env')));
    const broken = values.find(([, value]) => value.includes('\0'));
    return broken && `.env: the value of ${broken[0]} holds a NUL character`;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    return `.env can't be read: ${messageOf(error)}`;
  }
}

/** Reads a `.env` file however it was saved. PowerShell writes UTF-16, and Notepad adds a BOM. */
export function parseEnvFile(bytes: Buffer): Record<string, string> {
  return parse(decode(bytes));
}

/** What in the environment or in `.env` is probably not read as it was meant. */
export function environmentWarnings(): string[] {
  const text = existsSync('.env') && !envFileFault() ? decode(readFileSync('.env')) : '';
  return [...nearMisses({ ...parse(text), ...process.env }), ...misreadLines(text)];
}

function decode(bytes: Buffer): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes);
}

/** The file starts with a byte order mark or with ASCII, so its first two bytes tell. */
function encodingOf([first, second]: Buffer): string {
  if (first === 0xff || second === 0) return 'utf-16le';
  if (first === 0xfe || first === 0) return 'utf-16be';
  return 'utf-8';
}
