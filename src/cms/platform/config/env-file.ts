import { existsSync, readFileSync } from 'node:fs';
import type { DynamicModule } from '@nestjs/common';
import { ConfigModule } from '@nestjs/config';
import { parse } from 'dotenv';
import { decode } from 'whatwg-encoding';
import { BootError, messageOf } from '../errors/boot.error.js';
import { Config } from './config.js';
import { misreadLines, misspeltFeatures, nearMisses } from './env-mistakes.js';

/** A byte order mark wins over UTF-8, so a file that PowerShell or Notepad saved is read too. */
const textOf = (bytes: Buffer): string => decode(bytes, 'UTF-8');

export const parseEnvFile = (bytes: Buffer): Record<string, string> => parse(textOf(bytes));

/** Adds `.env` to `process.env`. A faulty file is left for `readConfig`, which reports it without a stack trace. */
export function loadEnvFile(): Promise<DynamicModule> {
  const ignoreEnvFile = envFileFaults().length > 0;
  return ConfigModule.forRoot({ isGlobal: true, parser: parseEnvFile, ignoreEnvFile });
}

/** Checks the environment that `loadEnvFile` has completed. */
export function readConfig(): Config {
  const faults = [...envFileFaults(), ...nearMisses(process.env), ...misspeltFeatures(process.env)];
  if (faults.length > 0) throw new BootError(faults);
  return new Config((variable) => process.env[variable]);
}

function envFileFaults(): string[] {
  try {
    const text = existsSync('.env') ? textOf(readFileSync('.env')) : '';
    if (text.includes('\0')) return ['.env holds a NUL character. Save the file as UTF-8'];
    return misreadLines(text);
  } catch (error) {
    return [`.env can't be read: ${messageOf(error)}`];
  }
}
