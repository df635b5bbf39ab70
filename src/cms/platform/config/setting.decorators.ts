import { isIP } from 'node:net';
import { applyDecorators } from '@nestjs/common';
import { Transform } from 'class-transformer';
import { IsDefined, IsIn, IsOptional, Max, Min, MinLength, ValidateBy } from 'class-validator';
import { parseDuration } from '../../../idempotency/index.js';

// Each message here is the end of the sentence "<VARIABLE> must be …".

export interface SettingInfo {
  readonly variable: string;
  readonly description: string;
  /** As the variable's text, and empty if there is none. */
  readonly default: string;
  /** A secret's value is never shown, not even in an error. */
  readonly secret: boolean;
}

export interface ListenAddress {
  /** Absent for every interface. */
  readonly host?: string;
  readonly port: number;
}

/** Node's timers overflow a little past 24 days. */
const MAX_DELAY_MS = 24 * 86_400_000;

export const DECLARED_SETTINGS: SettingInfo[] = [];

/** Describes a property of `ServerSettings` for the settings route, and gives its default. */
export function Setting(
  description: string,
  options: { default?: string; secret?: true } = {},
): PropertyDecorator {
  return (_target, name) => {
    const info = { variable: String(name), description, default: '', secret: false };
    DECLARED_SETTINGS.push({ ...info, ...options });
  };
}

const FromText = (parse: (text: string) => unknown): PropertyDecorator =>
  Transform(({ value }): unknown => parse(value as string));

/** For a value with a parser of its own, which gives undefined for text that it refuses. */
export const Parsed = (parse: (text: string) => unknown, message: string): PropertyDecorator =>
  applyDecorators(FromText(parse), IsDefined({ message }));

export const ListOf = (parse: (text: string) => unknown, items: string): PropertyDecorator =>
  applyDecorators(
    FromText((text) => parseList(text).map(parse)),
    IsDefined({ each: true, message: `a comma list of ${items}` }),
  );

const InRange = (least: number, most: number, message: string): PropertyDecorator =>
  applyDecorators(Min(least, { message }), Max(most, { message }));

export const WholeNumber = (least: number, most: number, example: number): PropertyDecorator =>
  applyDecorators(
    FromText((text) => (/^\d+$/.test(text) ? Number(text) : NaN)),
    InRange(least, most, `a whole number from ${least} to ${most}, such as ${example}`),
  );

export const Rate = (): PropertyDecorator =>
  applyDecorators(
    FromText((text) => (/^\d+(\.\d\d?)?$/.test(text) ? Number(text) : NaN)),
    InRange(0, 1e6, 'a number from 0 to 1000000 with at most two decimals, such as 50 or 0.5'),
  );

/** In milliseconds. */
export function Duration(example: string): PropertyDecorator {
  const message = `a duration with its unit, above zero and at most 24d, such as ${example}`;
  return applyDecorators(FromText(parseDuration), InRange(1, MAX_DELAY_MS, message));
}

/** In milliseconds. Zero needs no unit. */
export const DurationOrZero = (): PropertyDecorator =>
  Parsed(
    (text) => (/^0+$/.test(text) ? 0 : parseDuration(text)),
    'a duration with its unit, such as 5s or 0s',
  );

export const OneOf = (choices: readonly string[]): PropertyDecorator =>
  applyDecorators(
    FromText((text) => text.toLowerCase()),
    IsIn(choices, { message: `one of ${choices.join(', ')}` }),
  );

export function OptionalSecret(): PropertyDecorator {
  const message = 'at least 16 characters long; `openssl rand -hex 32` makes a good one';
  return applyDecorators(IsOptional(), MinLength(16, { message }));
}

export function UrlLike(shape: RegExp, message: string): PropertyDecorator {
  const validate = (text: string): boolean => shape.test(text) && URL.canParse(text);
  return ValidateBy({ name: 'urlLike', validator: { validate } }, { message });
}

export const IsListenAddress = (): PropertyDecorator =>
  Parsed(parseListenAddress, 'a host and a port, such as 0.0.0.0:3001 or [::1]:3001');

export const Origins = (): PropertyDecorator =>
  ListOf(parseOrigin, 'origins, such as https://app.example.com');

export const Networks = (): PropertyDecorator =>
  ListOf(parseNetwork, 'addresses or CIDRs, such as 10.0.0.0/8');

export function parseList(text: string): string[] {
  return text.split(',').flatMap((item) => item.trim() || []);
}

function parseListenAddress(text: string): ListenAddress | undefined {
  const [, ipv6, name, port] = /^(?:\[([\da-f:.]+)\]|([\w.-]*)):(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || +port > 65_535) return undefined;
  return { host: ipv6 ?? (name === '' ? undefined : name), port: +port };
}

function parseOrigin(text: string): string | undefined {
  if (text === '*') return text;
  if (!/^[a-z][\w+.-]*:\/\/[^/?#*@]+\/?$/i.test(text) || !URL.canParse(text)) return undefined;
  const { protocol, host } = new URL(text);
  return `${protocol}//${host}`;
}

function parseNetwork(text: string): string[] | undefined {
  const [, address = '', prefix] = /^([^/%]+)(?:\/(\d+))?$/.exec(text) ?? [];
  const family = isIP(address);
  if (family === 0 || Number(prefix ?? 0) > (family === 4 ? 32 : 128)) return undefined;
  if (Number(prefix) !== 0) return [text];
  // Express refuses a prefix of 0, so the whole address space is given as its two halves.
  return family === 4 ? ['0.0.0.0/1', '128.0.0.0/1'] : ['::/1', '8000::/1'];
}
