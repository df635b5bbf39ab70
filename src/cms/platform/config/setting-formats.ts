import { isIP } from 'node:net';
import { parseDuration } from '../../../idempotency/index.js';
import { parseList, type Format } from '../../../idempotency/internal.js';
import { parseBlobUrl, type BlobLocation } from '../blobs/blob-location.js';
import { parseDatabaseUrl, type DatabaseLocation } from '../database/engines/open-engine.js';

export interface ListenAddress {
  /** Absent for every interface. */
  readonly host?: string;
  readonly port: number;
}

/** An empty text is `null`. */
export function optional<T>(format: Format<T>): Format<T | null> {
  return { expected: format.expected, parse: (text) => (text === '' ? null : format.parse(text)) };
}

export function listOf<T>(item: Format<T>): Format<T[]> {
  return {
    expected: `a comma list of ${item.expected}`,
    parse(text) {
      const items = parseList(text).map((each) => item.parse(each));
      return items.every((each) => each !== undefined) ? items : undefined;
    },
  };
}

export function wholeNumber(least: number, most: number, example: number): Format<number> {
  return {
    expected: `a whole number from ${least} to ${most}, such as ${example}`,
    parse: (text) => (/^\d+$/.test(text) && +text >= least && +text <= most ? +text : undefined),
  };
}

export const rate: Format<number> = {
  expected: 'a number from 0 to 1000000 with at most two decimals, such as 50 or 0.5',
  parse: (text) => (/^\d+(\.\d\d?)?$/.test(text) && +text <= 1_000_000 ? +text : undefined),
};

export const bearerToken: Format<string> = {
  expected: 'ASCII text without spaces; `openssl rand -hex 32` makes a good one',
  parse: (text) => (/^[!-~]+$/.test(text) ? text : undefined),
};

export function oneOf<const T extends string>(...choices: T[]): Format<T> {
  return {
    expected: `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice === text.toLowerCase()),
  };
}

export const secretText: Format<string> = {
  expected: 'at least 16 characters long; `openssl rand -hex 32` makes a good one',
  parse: (text) => (text.length >= 16 ? text : undefined),
};

/** In milliseconds; zero is allowed. */
export const pause: Format<number> = {
  expected: 'a duration with its unit, such as 5s or 0s',
  parse: (text) => (/^0+(ms|s|m|h)?$/.test(text) ? 0 : parseDuration(text)),
};

export const databaseUrl: Format<DatabaseLocation> = {
  expected: 'a URL such as sqlite:./data/onceward.db or postgres://user:password@host:5432/name',
  parse: parseDatabaseUrl,
};

export const blobUrl: Format<BlobLocation> = {
  expected: 'a URL such as file:./data/media or s3://bucket/prefix',
  parse: parseBlobUrl,
};

export const listenAddress: Format<ListenAddress> = {
  expected: 'a host and a port, such as 0.0.0.0:3001 or [::1]:3001',
  parse(text) {
    const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
    if (port === undefined || +port > 65_535) return undefined;
    return { host: ipv6 ?? (name === '' ? undefined : name), port: +port };
  },
};

export const origin: Format<string> = {
  expected: 'origins, such as https://app.example.com',
  parse(text) {
    if (text === '*') return text;
    if (!/^[a-z][\w+.-]*:\/\/[^/?#*@]+\/?$/i.test(text) || !URL.canParse(text)) return undefined;
    const { protocol, host } = new URL(text);
    return `${protocol}//${host}`;
  },
};

export const network: Format<string[]> = {
  expected: 'addresses or CIDRs, such as 10.0.0.0/8',
  parse(text) {
    const [, address = '', prefix] = /^([^/%]+)(?:\/(\d+))?$/.exec(text) ?? [];
    const family = isIP(address);
    if (family === 0 || Number(prefix ?? 0) > (family === 4 ? 32 : 128)) return undefined;
    // Express refuses a prefix of 0, so everything is given as its two halves.
    if (Number(prefix) === 0)
      return family === 4 ? ['0.0.0.0/1', '128.0.0.0/1'] : ['::/1', '8000::/1'];
    return [text];
  },
};
