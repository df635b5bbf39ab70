import 'reflect-metadata';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import { boundedLogger } from './server-logger.js';

it('drops the lines that would wait past its limit, and says how many', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'log-'));
  const path = join(folder, 'log');
  const logger = boundedLogger({}, openSync(path, 'w'), 2000);
  for (let line = 0; line < 100; line++) logger.info('a line');
  while (!readFileSync(path, 'utf8').includes('dropped')) await sleep(10);
  const lines = readFileSync(path, 'utf8').trim().split('\n');
  rmSync(folder, { recursive: true });

  const { dropped } = JSON.parse(lines.pop()!);
  expect(lines.join('\n').length).toBeLessThan(2000);
  expect(lines.length + dropped).toBe(100);
});
