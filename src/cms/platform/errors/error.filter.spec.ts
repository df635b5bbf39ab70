import { expect, it, jest } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { DatabaseError, QueueTimeout } from '../database/database.error.js';
import { ErrorFilter } from './error.filter.js';

const UNAVAILABLE = { error: 'the database is unavailable' };

it.each([
  [new DatabaseError('unavailable', 'connect ECONNREFUSED'), UNAVAILABLE],
  [new QueueTimeout('unavailable', 'scans at once'), { ...UNAVAILABLE, limit: 'scans at once' }],
  [
    new QueueTimeout('lock_timeout', 'writer'),
    { error: 'the database is busy; try again', limit: 'writer' },
  ],
])('answers "%s" with 503, and names a limit if there was one', (error, body) => {
  jest.spyOn(Logger.prototype, 'warn').mockImplementation(() => undefined);
  const json = jest.fn();
  const response = {
    hasHeader: () => false,
    setHeader: jest.fn(),
    status: jest.fn(() => ({ json })),
  };

  new ErrorFilter().catch(error, { switchToHttp: () => ({ getResponse: () => response }) } as any);
  expect([response.status.mock.calls, json.mock.calls]).toEqual([[[503]], [[body]]]);
});
