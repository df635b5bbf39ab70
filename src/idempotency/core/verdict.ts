import type { AnswerCodec, AnswerContent } from './answer-codec.js';
import type { Attempt } from './attempt.js';
import { compareParameters } from './fingerprint.js';
import type { Keyring } from './keyring.js';
import type { RequestDigest, StoredAnswer } from '../ports/model.js';
import type { Refusal } from './refusal.js';

/** What a request gets in place of its own run. */
export type Verdict =
  | { readonly kind: 'replay'; readonly status: number; readonly content: AnswerContent }
  | { readonly kind: 'refuse'; readonly refusal: Refusal };

/** The request that has a key, with its answer once it has finished. */
export interface FirstUse {
  readonly request: RequestDigest;
  readonly answer?: StoredAnswer;
}

export function refuse(refusal: Refusal): Verdict {
  return { kind: 'refuse', refusal };
}

export const IN_PROGRESS = refuse({ code: 'in_progress' });
export const UNAVAILABLE = refuse({ code: 'store_unavailable' });

export function endpointMismatch({ method, path }: RequestDigest): Refusal {
  return { code: 'endpoint_mismatch', method, path };
}

/** Decides on a request whose key was used before; `unreadable` if that use's secret is gone. */
export function judge(
  { id, request, parameters }: Attempt,
  first: FirstUse,
  keyring: Keyring,
  codec: AnswerCodec,
): Verdict | 'unreadable' {
  if (first.request.method !== request.method || first.request.path !== request.path) {
    return refuse(endpointMismatch(first.request));
  }
  if (first.request.fingerprint !== request.fingerprint) {
    const comparison = compareParameters(parameters, first.request.fingerprint, keyring);
    if (comparison === 'unreadable') return comparison;
    if (comparison === 'different') return refuse({ code: 'parameters_mismatch' });
  }
  if (!first.answer) return IN_PROGRESS;

  const { status } = first.answer;
  const decoded = codec.decode(id, first.answer);
  switch (decoded.kind) {
    case 'kept':
      return { kind: 'replay', status, content: decoded.content };
    case 'not_kept':
      return refuse({ code: 'answer_not_kept', status });
    case 'unreadable':
      return 'unreadable';
  }
}
