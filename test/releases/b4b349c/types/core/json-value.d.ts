/** What a value is once it has been kept as JSON: a `Date` is text, and methods are gone. */
export type Jsonified<T> = unknown extends T
  ? T
  : T extends JsonValue | undefined
    ? T
    : T extends {
          toJSON(): infer Json;
        }
      ? Jsonified<Json>
      : T extends bigint | symbol | Method | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? never
        : T extends readonly unknown[]
          ? {
              [Index in keyof T]: undefined extends T[Index] ? Item<T[Index]> : Jsonified<T[Index]>;
            }
          : T extends object
            ? {
                [Name in keyof T as DataName<Name, T[Name]>]: Jsonified<T[Name]>;
              }
            : T;
type JsonValue =
  | string
  | number
  | boolean
  | null
  | readonly JsonValue[]
  | {
      readonly [name: string]: JsonValue | undefined;
    };
type Method = (...args: never[]) => unknown;
type Item<T> = Jsonified<Exclude<T, undefined>> | null;
type DataName<Name, Value> = unknown extends Value ? Name : [Value] extends [Method] ? never : Name;
/**
 * The value as JSON; undefined for `undefined`. Throws for whatever `JSON.stringify` would lose in
 * silence, and past `maxBytes`. `what` begins the error's sentence: `The result of "pay"`.
 */
export declare function toJson(value: unknown, what: string, maxBytes?: number): string | undefined;
export declare function fromJson(json: string | undefined): unknown;
export {};
