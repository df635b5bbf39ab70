import 'reflect-metadata';
import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { ALL_SETTINGS } from './server-settings.js';
import { Config } from './config.js';
import { parseEnvFile } from './env-file.js';

const valueOf = (variable, text) =>
  new Config((name) => ({ [variable]: text })[name]).get(variable);

describe('a setting', () => {
  it.each([
    ['ADMIN_LISTEN_ADDR', ' ', { host: '0.0.0.0', port: 3001 }],
    ['ADMIN_LISTEN_ADDR', ':8080', { host: undefined, port: 8080 }],
    ['ADMIN_LISTEN_ADDR', '[::1]:80', { host: '::1', port: 80 }],
    ['DATABASE_URL', 'sqlite:///srv/cms.db', { engine: 'sqlite', path: '/srv/cms.db' }],
    [
      'DATABASE_URL',
      'postgresql://me@/cms?host=/run',
      expect.objectContaining({ engine: 'postgres' }),
    ],
    ['SHUTDOWN_DRAIN', '0s', 0],
    ['SHUTDOWN_DRAIN', '1m30s', 90_000],
    ['LOG_LEVEL', 'WARN', 'warn'],
    [
      'CORS_ORIGINS',
      'https://A.example:443/, http://b.example:81,',
      ['https://a.example', 'http://b.example:81'],
    ],
    ['TRUSTED_PROXIES', '::1, 0.0.0.0/0', [['::1'], ['0.0.0.0/1', '128.0.0.0/1']]],
  ])('%s reads %j', (variable, text, value) => {
    expect(valueOf(variable, text)).toEqual(value);
  });

  it.each([
    ['API_LISTEN_ADDR', '3002'],
    ['API_LISTEN_ADDR', 'localhost:65536'],
    ['DATABASE_URL', 'sqlite::memory:'],
    ['DATABASE_URL', 'postgres://host:port/name'],
    ['DATABASE_MAX_CONNECTIONS', '0'],
    ['JWT_EXPIRY_SECS', '15m'],
    ['LYEVE_SETUP_TOKEN', 'fifteen-letters'],
    ['SHUTDOWN_DRAIN', '5'],
    ['CORS_ORIGINS', 'app.example.com'],
    ['CORS_ORIGINS', 'https://app.example.com/path'],
    ['TRUSTED_PROXIES', '10.0.0.0/33'],
    ['CACHE_TTL', '25d'],
    ['RATE_LIMIT_RPS', '0.001'],
    ['METRICS_TOKEN', 'a b'],
    ['MAX_BODY_BYTES', '1e6'],
  ])('%s refuses %j', (variable, text) => {
    expect(() => valueOf(variable, text)).toThrow(`${variable} must be`);
  });

  it.each(['.env.example', 'docs/cms/configuration.md'])('is listed in %s', (path) => {
    const text = readFileSync(path, 'utf8');
    expect(
      ALL_SETTINGS.map(({ variable }) => variable).filter((name) => !text.includes(name)),
    ).toEqual([]);
  });
});

describe('a .env file', () => {
  const text = `A=1 # one\r\n\r\n# B=0\r\nexport B = "twø # 2"\r\nC='3'`;

  it.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a BOM', Buffer.from(`\ufeff${text}`)],
    ['UTF-16 LE', Buffer.from(`\ufeff${text}`, 'utf16le')],
    ['UTF-16 BE', Buffer.from(`\ufeff${text}`, 'utf16le').swap16()],
  ])('is read from %s', (_encoding, bytes) => {
    expect(parseEnvFile(bytes)).toEqual({ A: '1', B: 'twø # 2', C: '3' });
  });
});
