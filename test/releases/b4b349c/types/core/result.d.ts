import type { Answer, AnswerContent } from './answer-codec.js';
import type { Refusal } from './refusal.js';
/** Does the work behind a key, and says how that ended. It never rejects. */
export type Work = () => Promise<Outcome>;
/** How work ended, in terms that every transport shares. Nobody has been answered yet. */
export interface Outcome {
  /** Absent if the work never started, since its client had gone. */
  readonly status?: number;
  /** What repeats get. Without an answer the key is released. */
  readonly answer?: Answer;
  /** Whether the work's writes commit with that answer. */
  readonly commit?: boolean;
  /** What the work threw, if it did. */
  readonly error?: unknown;
  /** Set if the work was done, with this status, and only its answer failed. */
  readonly doneWith?: number;
  /** Set if the work was given up on, but may still be running. */
  readonly stillRunning?: boolean;
}
/** What came of an attempt. */
export type Result =
  /** The work's own outcome stands, and may now be sent. */
  | {
      readonly kind: 'ran';
      readonly status?: number;
    }
  | {
      readonly kind: 'replayed';
      readonly status: number;
      readonly content: AnswerContent;
    }
  | {
      readonly kind: 'refused';
      readonly refusal: Refusal;
    }
  /** The work succeeded but had broken its transaction, as a repeat would. Nothing committed. */
  | {
      readonly kind: 'aborted';
      readonly error: Error;
    };
export declare function refused(refusal: Refusal): Result;
export declare const IN_PROGRESS: Result;
export declare const STORE_UNAVAILABLE: Result;
export declare const LEDGER_UNAVAILABLE: Result;
export declare const UNREADABLE: Result;
