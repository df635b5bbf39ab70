import { types } from 'node:util';
import { causeOf } from './events.js';

/** What a value is once it has been kept as JSON: a `Date` is text, and methods are gone. */
export type Jsonified<T> = unknown extends T
  ? T
  : T extends JsonValue | undefined
    ? T
    : T extends { toJSON(): infer Json }
      ? Jsonified<Json>
      : T extends bigint | symbol | Method | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? never
        : T extends readonly unknown[]
          ? {
              [Index in keyof T]: undefined extends T[Index] ? Item<T[Index]> : Jsonified<T[Index]>;
            }
          : T extends object
            ? { [Name in keyof T as DataName<Name, T[Name]>]: Jsonified<T[Name]> }
            : T;

type JsonValue =
  | string
  | number
  | boolean
  | null
  | readonly JsonValue[]
  | { readonly [name: string]: JsonValue | undefined };
type Method = (...args: never[]) => unknown;
type Item<T> = Jsonified<Exclude<T, undefined>> | null;
type DataName<Name, Value> = unknown extends Value ? Name : [Value] extends [Method] ? never : Name;

/**
 * The value as JSON; undefined for `undefined`. Throws for whatever `JSON.stringify` would lose in
 * silence, and past `maxBytes`. `what` begins the error's sentence: `The result of "pay"`.
 */
export function toJson(value: unknown, what: string, maxBytes = Infinity): string | undefined {
  let json: string | undefined;
  try {
    json = JSON.stringify(value, refuseLoss);
  } catch (error) {
    const cause = causeOf(error).split('\n', 1).join('');
    throw new TypeError(`${what} can't be kept as JSON: ${cause}`, { cause: error });
  }
  if (maxBytes < Infinity && value !== undefined && Buffer.byteLength(json) > maxBytes) {
    throw new RangeError(`${what} is ${Buffer.byteLength(json)} bytes; the limit is ${maxBytes}`);
  }
  return json;
}

export function fromJson(json: string | undefined): unknown {
  return json ? JSON.parse(json) : undefined;
}

function refuseLoss(name: string, value: unknown): unknown {
  const kind = lostKind(value);
  if (kind === undefined) return value;
  throw new TypeError(`${name === '' ? 'it' : JSON.stringify(name)} is ${kind}`);
}

function lostKind(value: unknown): string | undefined {
  switch (typeof value) {
    case 'bigint':
    case 'function':
    case 'symbol':
      return `a ${typeof value}`;
    case 'number':
      return Number.isFinite(value) ? undefined : String(value);
    case 'object':
      return value && hidesItsContent(value) ? `of the class ${value.constructor.name}` : undefined;
    default:
      return undefined;
  }
}

function hidesItsContent(value: object): boolean {
  if (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) return false;
  const { isAnyArrayBuffer, isNativeError, isPromise, isRegExp } = types;
  // Whatever can be iterated but is no array, such as a Map or a stream, would become `{}`.
  if (Symbol.iterator in value || Symbol.asyncIterator in value) return true;
  if (Object.keys(value).length === 0 && hasGetters(value)) return true;
  return isPromise(value) || isNativeError(value) || isRegExp(value) || isAnyArrayBuffer(value);
}

/** As a `Response` has, whose content is all behind them. */
function hasGetters(instance: object): boolean {
  const prototype = (Object.getPrototypeOf(instance) ?? {}) as object;
  const members = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  return members.some(([name, member]) => 'get' in member && name !== '__proto__');
}
