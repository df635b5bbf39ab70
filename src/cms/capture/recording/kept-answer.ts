import type { OutgoingHttpHeaders } from 'node:http';
import type { AnswerDto } from '../capture.dto.js';
import type { BodyStart } from './body-start.js';
import { REDACTED, type Redactor } from './redactor.js';

export interface RawAnswer {
  readonly status: number;
  readonly headers: OutgoingHttpHeaders;
  readonly body: BodyStart;
}

/** An answer without its secrets. */
export function keptAnswer({ status, headers, body }: RawAnswer, redactor: Redactor): AnswerDto {
  const isJson = String(headers['content-type']).includes('json');
  const { text, state } = body.kept((whole) => {
    const rest = redactor.withoutEchoes(whole);
    return isJson ? redactor.json(rest) : redactor.unstructured(rest);
  });
  return {
    status_code: status,
    response_headers: redactor.headers(headers),
    response_body: text,
    response_body_state: state,
  };
}

/** An answer that is a secret as a whole. Any header but its type could give that away. */
export function secretAnswer({ status, headers }: RawAnswer): AnswerDto {
  return {
    status_code: status,
    response_headers: typeOnly(headers),
    response_body: REDACTED,
    response_body_state: 'redacted',
  };
}

export function typeOnly(headers: OutgoingHttpHeaders): AnswerDto['response_headers'] {
  const type = headers['content-type'];
  return type === undefined ? {} : { 'content-type': String(type) };
}
