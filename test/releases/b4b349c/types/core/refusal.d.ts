/** Why an attempt was neither run nor replayed. */
export type Refusal =
  | {
      readonly code:
        | 'key_too_long'
        | 'key_invalid'
        | 'key_required'
        | 'body_too_large'
        | 'parameters_mismatch'
        | 'in_progress';
    }
  /** Clients know this code as "try again", so it also stands for the `cause`s beside the store. */
  | {
      readonly code: 'store_unavailable';
      readonly cause?: 'ledger' | 'record';
    }
  | {
      readonly code: 'endpoint_mismatch';
      readonly method: string;
      readonly path: string;
    }
  | {
      readonly code: 'answer_not_kept';
      readonly status: number;
    };
/** Why a key was refused: over HTTP, the values of the `Idempotency-Error` header. */
export type RefusalCode = Refusal['code'];
/** Whether the same attempt may succeed later. */
export declare function isTemporary(code: RefusalCode): boolean;
