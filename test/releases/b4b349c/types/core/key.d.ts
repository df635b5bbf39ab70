export declare const MAX_KEY_LENGTH = 255;
export declare const NAME_EXPECTED = 'text of 1 to 255 characters on one line';
export type KeyReading =
  | {
      readonly kind: 'key';
      readonly key: string;
    }
  | {
      readonly kind: 'none';
    }
  | {
      readonly kind: 'bad';
      readonly code: 'key_too_long' | 'key_invalid';
    };
/** Reads the key from a request's `Idempotency-Key` headers, each as Node gives it: in Latin-1. */
export declare function readKey(headers: readonly string[]): KeyReading;
/** Reads a key that code has given: as it is, with no quotes to take off. */
export declare function readKeyValue(value: unknown): KeyReading;
/** Checks the name of an operation, a scope or a step, which is stored beside a key. */
export declare function checkedName(value: unknown, what: string): string;
export declare function hasControlCharacter(text: string): boolean;
