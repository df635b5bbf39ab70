import { isDeepStrictEqual } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { scopeOf } from '../ports/model.js';
import { canonicalValue, comparableBody, StreamedBody } from './parameters.js';
import { compareParameters, fingerprintOf, generateKey } from './fingerprint.js';
import { Keyring } from './keyring.js';

const seeded = { seed: 20_261_225, numRuns: 500 };
const keyring = new Keyring(['s'.repeat(32)]);

const parametersOf = (body: string | Buffer, type = 'application/json', query = '') => ({
  query,
  body: comparableBody(Buffer.from(body), type),
});
const print = (...args: Parameters<typeof parametersOf>) =>
  fingerprintOf(parametersOf(...args), keyring.digester);

/** Few, confusable characters, so that two values often differ only in where a boundary falls. */
const text = fc.string({
  unit: fc.constantFrom(...'a1:"=[{~,\\', '\ud800', '\ud801'),
  maxLength: 3,
});
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, false, 0, 1, 11, 'null', 'true'),
    text,
    fc.array(tie('json'), { maxLength: 3 }),
    fc.dictionary(fc.oneof(text, fc.constantFrom('__proto__', 'toJSON')), tie('json'), {
      maxKeys: 3,
    }),
  ),
}));

/** The same document with its members reversed, spaces added and all text escaped. */
function respell(value: unknown): string {
  if (typeof value === 'string') {
    const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return `"${value.split('').map(escape).join('')}"`;
  }
  if (typeof value === 'number') return `${value}.00000000000000000e0`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return `[ ${value.map(respell).join(' ,\n')} ]`;
  const members = Object.entries(value).map(
    ([name, item]) => `${respell(name)} : ${respell(item)}`,
  );
  return `{\t${members.reverse().join(',')}}`;
}

describe('a fingerprint', () => {
  it('is the same for every spelling of a JSON document', () => {
    const same = (value: unknown) => print(JSON.stringify(value)) === print(respell(value));
    fc.assert(fc.property(json, same), seeded);
  });

  it('is shared by no two documents that differ', () => {
    const seen = new Map<string, unknown>();
    for (const value of fc.sample(json, { ...seeded, numRuns: 20_000 })) {
      const document = JSON.stringify(value);
      const fingerprint = print(document);
      if (!seen.has(fingerprint)) seen.set(fingerprint, JSON.parse(document));
      if (!isDeepStrictEqual(seen.get(fingerprint), JSON.parse(document))) {
        throw new Error(`${document} collides with ${JSON.stringify(seen.get(fingerprint))}`);
      }
    }
    expect(seen.size).toBeGreaterThan(3000);
  });

  it('tells apart all integers, however large', () => {
    const differs = (n: bigint) => print(`{"n":${n}}`) !== print(`{"n":${n + 1n}}`);
    fc.assert(fc.property(fc.bigInt({ min: -(2n ** 80n), max: 2n ** 80n }), differs), seeded);
  });

  it.each([
    ['1e400', '1e401'],
    ['[1e-400]', '[0]'],
    ['[0.1]', '[0.10000000000000001]'],
    ['[9007199254740993]', '["9007199254740993e0"]'],
    ['["a"', '[ "a"'],
  ])('tells %s from %s', (a, b) => expect(print(a)).not.toBe(print(b)));

  it.each([
    ['[9007199254740993]', '[90071992547409930e-1]'],
    ['[100]', '[1E+2]'],
    ['\uFEFF{"a":1}', '{"a":1}'],
    ['["x:12345678901234567890"]', '[ "x:12345678901234567890" ]'],
  ])('takes %s for %s', (a, b) => expect(print(a)).toBe(print(b)));

  it('compares by bytes what is not JSON, or not UTF-8', () => {
    expect(print('{"a":1}', 'text/plain')).not.toBe(print('{ "a":1}', 'text/plain'));
    expect(print('{"a":1}', 'application/ld+json; charset=utf-8')).toBe(print('{ "a":1}'));
    expect(print(Buffer.of(34, 0xfe, 34))).not.toBe(print(Buffer.of(34, 0xff, 34)));
  });

  it('depends on the secret', () => {
    const under = (...secrets: string[]) =>
      fingerprintOf(parametersOf('{"password":"x"}'), new Keyring(secrets).digester).split('.')[3];
    expect(new Set([under(), under('a'.repeat(32)), under('b'.repeat(32))]).size).toBe(3);
  });

  it.each([3, 16, 17, 40])('puts %i names in the order of their code units', (count) => {
    const names = fc.uniqueArray(fc.string({ unit: 'binary', maxLength: 2 }), {
      minLength: count,
      maxLength: count,
    });
    const inOrder = fc.property(names, (list) => {
      const members = list.toSorted().map((name) => `"${name.length}:${name}=1`);
      expect(canonicalValue([Object.fromEntries(list.map((name) => [name, 1]))])).toBe(
        `{${count}${members.reverse().join('')}`,
      );
    });
    fc.assert(inOrder, { ...seeded, numRuns: 50 });
  });

  it('of a streamed multipart body depends on its parts, and not on its chunks or boundary', () => {
    const parts = fc.array(fc.string({ unit: fc.constantFrom(...'-ax'), maxLength: 4 }));
    const digestOf = (list: string[], boundary: string, chunkSize: number) => {
      const body = new StreamedBody(`multipart/form-data; boundary=${boundary}`);
      const bytes = Buffer.from(list.map((part) => `--${boundary}${part}`).join(''));
      for (let at = 0; at < bytes.length; at += chunkSize) {
        body.add(bytes.subarray(at, at + chunkSize));
      }
      return body.end().content;
    };
    const property = fc.property(parts, parts, fc.integer({ min: 1, max: 9 }), (a, b, size) => {
      expect(digestOf(a, 'B', size)).toBe(digestOf(a, 'Longer', 1000));
      expect(digestOf(a, 'B', size) === digestOf(b, 'B', size)).toBe(isDeepStrictEqual(a, b));
    });
    fc.assert(property, seeded);
    expect(digestOf(['ax', ''], 'B', 1)).not.toBe(digestOf(['a', 'x'], 'B', 1));
  });

  it('of version 2 is still recognised, and a generated key stays what it was', () => {
    const parameters = {
      ...parametersOf('--b\r\nx\r\n--b--', 'multipart/mixed; boundary=b', 'x=1'),
    };
    const caller = { tenantId: 't', userId: 'u' };
    const source = { method: 'POST', path: '/', preconditions: ['"1"'] };
    expect(generateKey(caller, source, parameters, keyring.digester)).toBe(
      'auto-aszcSwXJXYDUWaqBslrmZR',
    );
    expect(fingerprintOf({ ...parameters, headers: 'a.test' }, keyring.digester)).toBe(
      '2.k70nMP0l.3SqUzfhwfi0UDAHRNibV8Z.FHU7p1oiEccRm0Kj4K2n0h.s5vdhUF4yijYMFrqmJupvA.9_TAbxZZdupXakd9zWlf6e',
    );
  });

  it('of version 1 is still recognised', () => {
    const parameters = parametersOf('{"b":[1,"é",null],"a":1e30}', 'application/json', 'x=1');
    for (const stored of [
      '1..MlX4e3pvNojl5SV8Vy4qWX.kc7s3eM58FW6vNhHczk-ft',
      '1.k70nMP0l.3SqUzfhwfi0UDAHRNibV8Z.1bId6mkPUglmzNVdzqF-0v',
    ]) {
      expect(compareParameters(parameters, stored, keyring)).toBe('same');
    }
  });
});

describe("a key's scope", () => {
  it('is shared by no two callers, and neither is a generated key', () => {
    const part = fc.string({ unit: fc.constantFrom(...'a:{}",\\\0'), maxLength: 2 });
    const sample = fc.sample(fc.tuple(part, part, part), { ...seeded, numRuns: 5000 });
    const ids = [...new Map(sample.map((parts) => [parts.join('|'), parts])).values()].map(
      ([tenantId, userId, key]) => ({ tenantId, userId, key }),
    );
    const generated = ids.map((id) =>
      generateKey(id, { method: 'POST', path: id.key }, parametersOf(''), keyring.digester),
    );
    expect(new Set(ids.map(scopeOf)).size).toBe(ids.length);
    expect(new Set(generated).size).toBe(ids.length);
  });
});
