import type { Route } from './operations.js';

const ETAG = { description: 'For `If-None-Match`.', schema: { type: 'string' } } as const;

/** A read that can be a 304 says which tag to send for one. */
export function describeEtags({ operation: { responses } }: Route): void {
  const answer = responses[200];
  if (responses[304] && answer && 'description' in answer) {
    answer.headers = { ETag: ETAG, ...answer.headers };
  }
}
