export const CAPTURES = '/request-captures';
export const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'] as const;

export type Headers = Readonly<Record<string, string>>;
export type BodyState = 'whole' | 'cut' | 'redacted' | 'omitted';

export interface Rule {
  readonly id: string;
  readonly route_pattern: string;
  readonly method: string | null;
  readonly sample_rate: number;
  readonly retention_seconds: number;
}

export interface CaptureSummary {
  readonly id: string;
  readonly captured_at: string;
  readonly expires_at: string;
  readonly method: string;
  readonly url: string;
  readonly status_code: number;
  readonly duration_ms: number;
  readonly user_id: string | null;
  readonly idempotency_key: string | null;
  readonly withheld: boolean;
}

export interface Answer {
  readonly status_code: number;
  readonly response_headers: Headers;
  readonly response_body: string | null;
  readonly response_body_state: BodyState;
}

export interface Capture extends CaptureSummary, Answer {
  readonly request_headers: Headers;
  readonly request_body: string | null;
  readonly request_body_state: BodyState;
  readonly replay_refusal: string | null;
}

export interface Difference {
  readonly path: string;
  readonly from?: unknown;
  readonly to?: unknown;
}

export interface Diff {
  readonly status_match: boolean;
  readonly body_diff: readonly Difference[];
  readonly body_diff_complete: boolean;
  readonly headers_diff: readonly Difference[];
}
