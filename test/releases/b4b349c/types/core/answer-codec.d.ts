import { type ScopedKey, type StoredAnswer } from '../ports/model.js';
import { type Keyring } from './keyring.js';
/** Lower-case names; a repeated header appears once for each value. */
export type HeaderLines = readonly (readonly [name: string, value: string])[];
export interface AnswerContent {
  readonly headers: HeaderLines;
  readonly body: Buffer;
}
/** What a route answered. Without content, only the fact that it did is kept. */
export interface Answer {
  readonly status: number;
  readonly content?: AnswerContent;
}
export type DecodedAnswer =
  | {
      readonly kind: 'kept';
      readonly content: AnswerContent;
      readonly secret: boolean;
    }
  | {
      readonly kind: 'not_kept';
      readonly secret: boolean;
    }
  | {
      readonly kind: 'unreadable';
    };
/**
 * Turns answers into the payload that stores and ledgers keep, and back:
 *
 *     payload = version (1 byte), flags (1 byte), nothing | content | secret's id, sealed content
 *     content = length of the header lines (4 bytes), `name:value\n` lines in Latin-1, body
 */
export declare class AnswerCodec {
  private readonly keyring;
  private readonly sealAll;
  constructor(keyring: Keyring, sealAll: boolean);
  encode(id: ScopedKey, { status, content }: Answer, secret: boolean): StoredAnswer;
  decode(id: ScopedKey, { status, payload }: StoredAnswer): DecodedAnswer;
  private open;
}
