import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import {
  addressOf,
  isDefaultAddress,
  isLocal,
  parseRedisUrl,
  redact,
  redisUrlProblem,
} from './redis-url.js';

function targetOf(url: string) {
  const parsed = parseRedisUrl(url);
  if (parsed.kind === 'invalid') throw new Error(parsed.problem);
  return parsed.target;
}

describe('a Redis URL', () => {
  it.each([
    ['redis://cache', 'cache:6379', { kind: 'server', db: 0, tls: false, password: undefined }],
    [' REDIS://Cache:7000/3\r', 'cache:7000', { db: 3 }],
    ['redis://[::1]:7000/', '[::1]:7000', { nodes: [{ host: '::1', port: 7000 }] }],
    ['rediss://:p%40ss@cache', 'cache:6379', { tls: true, username: undefined, password: 'p@ss' }],
    ['redis://app:a:b@c@cache', 'cache:6379', { username: 'app', password: 'a:b@c' }],
    ['unix:///run/my%20redis.sock', '/run/my redis.sock', { kind: 'socket', db: 0 }],
    ['unix://:pw@/run/redis.sock?db=2', '/run/redis.sock', { password: 'pw', db: 2 }],
    ['redis+cluster://a:1,b', 'a:1,b:6379', { kind: 'cluster', tls: false }],
    ['rediss+cluster://:pw@a:1/0', 'a:1', { kind: 'cluster', tls: true, password: 'pw' }],
    ['rediss+cluster://10.0.0.1?tls_servername=Cache', '10.0.0.1:6379', { serverName: 'cache' }],
    ['redis+sentinel://a,b:2/main', 'a:26379,b:2', { kind: 'sentinel', master: 'main', db: 0 }],
    [
      'rediss+sentinel://app:pw@a:1/main/4?sentinel_username=watch&sentinel_password=x+y=%26',
      'a:1',
      { tls: true, db: 4, password: 'pw', sentinel: { username: 'watch', password: 'x+y=&' } },
    ],
  ])('is read from %j', (url, address, expected) => {
    expect(targetOf(url)).toMatchObject(expected);
    expect(addressOf(targetOf(url))).toBe(address);
  });

  it.each([
    ['', 'must start with redis://'],
    ['localhost:6379', 'must start with redis://'],
    ['http://cache', 'must start with redis://'],
    ['redis://', 'a host must read like'],
    ['redis://:hunter2', 'a host must read like'],
    ['redis://cache:hunter2', 'a host must read like'],
    ['redis://127.0.0.256', 'a host must read like'],
    ['redis://[hunter2]', 'a host must read like'],
    ['redis://cache:0', 'a port must be'],
    ['redis://cache:65536', 'a port must be'],
    ['redis://cache/hunter2', 'the database must be'],
    ['redis://cache/-1', 'the database must be'],
    ['redis://cache?password=hunter2', 'takes no ?options'],
    ['redis://hunter2@cache', 'a password follows a colon'],
    ['redis://:hunter2%@cache', 'percent-encoded'],
    ['redis://:hunter2#@cache', 'percent-encoded'],
    ['redis://app:12/hunter2@cache', 'percent-encoded'],
    ['redis://cache?tls_servername=cache', 'takes no ?options'],
    ['rediss://cache?tls_servername=10.0.0.1', 'must be a name'],
    ['redis://a,b', 'several hosts need'],
    ['unix://redis.sock', 'a full path'],
    ['redis+cluster://a,', 'a host must read like'],
    ['redis+cluster://a/1', 'only database 0'],
    ['redis+sentinel://a:26379', 'must name the master'],
    ['redis+sentinel://a/main?sentinelPassword=hunter2', 'sentinel_password'],
  ])('is refused as %j, without being quoted', (url, problem) => {
    expect(redisUrlProblem(url)).toContain(problem);
    expect(redisUrlProblem(url)).not.toContain('hunter2');
  });

  it.each([
    ['redis://localhost:6379/0', true, true],
    ['redis://LOCALHOST', true, true],
    ['redis://127.9.9.9/5', true, true],
    ['redis://[0:0:0:0:0:0:0:1]', true, true],
    ['redis://localhost:6380', true, false],
    ['unix:///run/redis.sock', true, false],
    ['redis+cluster://localhost:6379', true, false],
    ['redis+sentinel://localhost,cache/main', false, false],
    ['redis://128.0.0.1', false, false],
    ['redis://127.0.0.1.example.com', false, false],
    ['redis://localhost.example.com', false, false],
    ['redis://localhost:pw@cache', false, false],
  ])('%s is local: %s, and the default address: %s', (url, local, isDefault) => {
    expect([isLocal(targetOf(url)), isDefaultAddress(targetOf(url))]).toEqual([local, isDefault]);
  });

  it('carries any password that is percent-encoded', () => {
    const property = fc.property(fc.string({ unit: 'binary', minLength: 1 }), (password) => {
      expect(targetOf(`redis://:${encodeURIComponent(password)}@cache`).password).toBe(password);
    });
    fc.assert(property, { seed: 1 });
  });

  it('has its passwords taken out of a message', () => {
    const target = targetOf('redis+sentinel://:one@a/main?sentinel_password=two');
    expect(redact("ERR args 'one'\r\n'two' ", target)).toBe("ERR args '***' '***'");
  });
});
