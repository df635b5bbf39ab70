import type { AnswerDto, BodyState, CaptureDto, CaptureSummaryDto } from './capture.dto.js';
import type { Headers } from './capture.dto.js';
import type { CaptureRow, SummaryRow } from './captures.repository.js';
import { MAX_BODY_BYTES } from './recording/body-start.js';
import { typeOnly } from './recording/kept-answer.js';
import { REDACTED } from './recording/redactor.js';

export const WITHHELD = "this may be a super admin's request, which only a super admin can open";

const LOSSES: Record<BodyState, string | undefined> = {
  whole: undefined,
  cut: `was cut at ${MAX_BODY_BYTES / 1024} KiB`,
  redacted: 'had secrets, which were redacted',
  omitted: 'was not kept, since it is no text or the route did not read it as one',
};

export function summaryOf(row: SummaryRow, withheld: boolean): CaptureSummaryDto {
  const { id, captured_at, expires_at, method, status_code, duration_ms, user_id } = row;
  const url = withheld ? row.path : row.path + row.query;
  const { idempotency_key } = row;
  return {
    id,
    captured_at,
    expires_at,
    method,
    url,
    status_code,
    duration_ms,
    user_id,
    idempotency_key,
    withheld,
  };
}

export function captureOf(row: CaptureRow, withheld: boolean): CaptureDto {
  const shown: CaptureDto = Object.assign(summaryOf(row, withheld), answerOf(row), {
    request_headers: headersOf(row.request_headers),
    request_body: row.request_body,
    request_body_state: row.request_body_state,
    replay_refusal: lossOf(row)?.message ?? null,
  });
  if (!withheld) return shown;
  return Object.assign(shown, {
    request_headers: {},
    request_body: null,
    request_body_state: 'omitted',
    response_headers: typeOnly(shown.response_headers),
    response_body: null,
    response_body_state: 'omitted',
    replay_refusal: WITHHELD,
  } satisfies Partial<CaptureDto>);
}

export function answerOf(row: CaptureRow): AnswerDto {
  const { status_code, response_body, response_body_state } = row;
  const response_headers = headersOf(row.response_headers);
  return { status_code, response_headers, response_body, response_body_state };
}

/** What a capture lacks to be sent again and compared, if anything. */
export function lossOf(row: CaptureRow): { field: string; message: string } | undefined {
  const losses = {
    url: (row.path + row.query).includes(REDACTED) ? LOSSES.redacted : undefined,
    request_body: LOSSES[row.request_body_state],
    response_body: LOSSES[row.response_body_state],
  };
  const [field, loss] = Object.entries(losses).find(([, each]) => each) ?? [];
  if (!field || !loss) return undefined;
  return { field, message: `this capture can't be replayed: its ${field} ${loss}` };
}

export function headersOf(stored: string): Headers {
  return JSON.parse(stored) as Headers;
}
