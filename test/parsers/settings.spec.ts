import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { IDEMPOTENCY_SETTINGS } from '../../src/idempotency/settings/catalog.js';
import { parseDuration } from '../../src/idempotency/settings/values.js';
import { parseRedisUrl } from '../../src/idempotency/stores/redis/redis-url.js';
import { patternsRunBy, SEEDED, textsOf, unboundedOf } from './support.js';

const durations = textsOf('1', '30', '0', '.', '.5', 'ms', 's', 'M', 'h', 'd', '1h', ' ', '-', 'e');
const schemes = ['redis', 'REDISS', 'unix', 'redis+cluster', 'rediss+sentinel', 'http'];
const urls = fc
  .tuple(
    fc.constantFrom(...schemes),
    fc.constantFrom('', ':hunter2@', 'app:hunter2@', 'hunter2'),
    fc.constantFrom('', 'cache', '[::1]', '10.0.0.1'),
    textsOf(...':@/?#%,[]&=. 0a'.split(''), ':6379', '/m', '%40', '?db=1', '?tls_servername=a'),
  )
  .map(([scheme, ...rest]) => `${scheme}://${rest.join('')}`);

it('finds out a pattern that backtracks without bound', () => {
  const careless = (text: string) => [/^\d+$/.test(text), text.replace(/\s+$/, '')];
  expect(unboundedOf(patternsRunBy(careless, durations))).toEqual(['\\s+$']);
});

describe('a duration', () => {
  const UNIT_MS = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

  it('is the sum of its parts', () => {
    const unit = fc.constantFrom(...Object.entries(UNIT_MS));
    const parts = fc.array(fc.tuple(fc.nat(4000), unit), { minLength: 1 });
    const property = fc.property(parts, (list) => {
      const text = list.map(([quarters, [name]]) => `${quarters / 4}${name}`).join('');
      const sum = list.reduce((ms, [quarters, [, unitMs]]) => ms + (quarters / 4) * unitMs, 0);
      expect(parseDuration(` ${text.toUpperCase()}\r\n`)).toBe(Math.round(sum));
    });
    fc.assert(property, SEEDED);
  });

  it('is whole milliseconds or refused, whatever the text', () => {
    const property = fc.property(durations, (text) => {
      const ms = parseDuration(text);
      return ms === undefined || (Number.isInteger(ms) && ms >= 0);
    });
    fc.assert(property, SEEDED);
  });

  it('is read without backtracking', () => {
    expect(unboundedOf(patternsRunBy(parseDuration, durations))).toEqual([]);
  });
});

describe('a Redis URL', () => {
  it('is a target that can be dialled, or a refusal that quotes nothing', () => {
    const kinds = new Set<string>();
    const property = fc.property(urls, (url) => {
      const parsed = parseRedisUrl(url);
      kinds.add(parsed.kind === 'valid' ? parsed.target.kind : parsed.kind);
      if (parsed.kind === 'invalid')
        return /^\w.+/.test(parsed.problem) && !parsed.problem.includes('hunter2');
      const { target } = parsed;
      if (target.kind === 'socket') return target.path.startsWith('/');
      return target.nodes.every(({ host, port }) => host !== '' && port >= 1 && port <= 65_535);
    });
    fc.assert(property, { ...SEEDED, numRuns: 10_000 });
    expect([...kinds].sort()).toEqual(['cluster', 'invalid', 'sentinel', 'server', 'socket']);
  });

  it('is read without backtracking', () => {
    expect(unboundedOf(patternsRunBy(parseRedisUrl, urls))).toEqual([]);
  });
});

it('takes or refuses any text for any setting, by name and without backtracking', () => {
  const texts = fc.oneof(durations, urls, textsOf('POST', ',', 'true', 'memory', ' ', '9'));
  const problemsWith = (text: string) =>
    IDEMPOTENCY_SETTINGS.map((setting) => [setting.variable, setting.check(text)] as const);
  const property = fc.property(texts, (text) =>
    problemsWith(text).every(([name, problem]) => problem?.startsWith(`${name} `) ?? true),
  );
  fc.assert(property, SEEDED);
  expect(unboundedOf(patternsRunBy(problemsWith, texts))).toEqual([]);
});
