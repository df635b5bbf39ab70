export const REFRESH_MS = 3000;

export interface Backend {
  readonly backend: string;
  readonly shared: boolean;
  readonly reason: string;
  readonly degraded: boolean;
}

export interface Stats {
  readonly total: number;
  readonly completed: number;
  readonly in_flight: number;
  readonly backend: Backend;
}

export interface KeyRow {
  readonly key: string;
  readonly user_id: string;
  readonly method: string;
  readonly path: string;
  readonly completed: boolean;
  readonly status_code: number | null;
  readonly replay_count: number;
  readonly created_at: string;
  readonly expires_at: string;
}

export interface KeyDetail extends KeyRow {
  readonly headers?: Readonly<Record<string, string | readonly string[]>> | null;
  readonly body?: string | null;
  readonly body_encoding?: 'utf8' | 'base64' | null;
  readonly withheld?: boolean;
}

export interface Minute {
  readonly minute: string;
  readonly first_runs: number;
  readonly replays: number;
  readonly refusals: number;
}

export interface Activity {
  readonly covers: 'all_instances';
  readonly minutes: readonly Minute[];
}
