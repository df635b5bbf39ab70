/** Why a request was neither run nor replayed. */
export type Refusal =
  | {
      readonly code:
        | 'key_too_long'
        | 'key_invalid'
        | 'key_required'
        | 'body_too_large'
        | 'store_unavailable'
        | 'parameters_mismatch'
        | 'in_progress';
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
/** The values of the `Idempotency-Error` header. */
export type RefusalCode = Refusal['code'];
