import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { misreadLines, misspeltFeatures, nearMisses } from './env-mistakes.js';

describe('a name', () => {
  it.each(['DATABSE_URL', 'database_url', 'DATABASE_URI', 'DATABASE-URL', 'DATAABSE_URL'])(
    'such as %s is a near miss',
    (name) => {
      expect(nearMisses({ [name]: 'x' })).toEqual([expect.stringMatching(/mean DATABASE_URL\?/)]);
    },
  );

  it("is left alone if it is another program's, or if the setting is set too", () => {
    const others = { PATH: 'x', REDIS_PORT: 'x', DATABASE_HOST: 'x', LOGNAME: 'x', CACHE_URL: 'x' };
    expect(nearMisses({ ...others, DATABASE_URI: 'x', DATABASE_URL: '' })).toEqual([]);
  });
});

it('finds a misspelt feature, and passes over a name that is like none', () => {
  expect(misspeltFeatures({ LYEVE_PLUGINS: 'idempotancy, Webhooks, telepathy, audit' })).toEqual([
    expect.stringMatching(/"idempotancy".*mean idempotency/),
    expect.stringMatching(/"Webhooks".*mean webhook/),
  ]);
});

describe('a line of .env', () => {
  it.each([
    ['JWT_SECRET=abc#def', /ends at its #/],
    ['export JWT_SECRET=#def', /ends at its #/],
    ['DATABASE_URL=postgres://me:a#b@db/cms', /ends at its #/],
    ['JWT_SECRET=“abc”', /curly quotes/],
    ['JWT_SECRET=caf\ufffd', /aren't UTF-8/],
    ['set LOG_LEVEL=warn', /sets nothing.*LOG_LEVEL=value/],
    ['$env:LOG_LEVEL = "warn"', /sets nothing/],
    ['LOG_LEVEL warn', /sets nothing/],
  ])('such as %s is a mistake', (line, message) => {
    expect(misreadLines(`# first\r\n${line}\r\n`)).toEqual([expect.stringMatching(message)]);
    expect(misreadLines(`\n${line}`)[0]).toMatch(/^\.env, line 2: /);
  });

  it.each([
    "JWT_SECRET='abc#def'",
    'JWT_SECRET = "abc#def"# why',
    'LOG_LEVEL=warn # not#info',
    'LOG_LEVEL= # later',
    '# LOG_LEVEL=warn',
    'OTHER=abc#def',
    readFileSync('.env.example', 'utf8').replace(/^# (?=\w+=)/gm, ''),
  ])('that means what it says is none (%#)', (text) => {
    expect(misreadLines(text)).toEqual([]);
  });
});
