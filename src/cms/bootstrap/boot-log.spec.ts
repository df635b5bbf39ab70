import 'reflect-metadata';
import { expect, it } from '@jest/globals';
import { databaseName } from './boot-log.js';

it.each([
  ['postgres://me:hunter2@db.test:5432/cms?password=hunter2', 'db.test:5432/cms'],
  ['postgresql://me:hunter2@/cms?host=/run/postgresql', '/run/postgresql/cms'],
])('names %s without its password', (url, name) => {
  expect(databaseName({ engine: 'postgres', url })).toBe(`PostgreSQL, at ${name}`);
});
