import { randomUUID } from 'node:crypto';
import type { Operation } from '../load/closed-loop.js';
import { expectAnswer, requestText, type Answer } from '../load/http.js';
import type { CmsServer } from './cms-server.js';

export const POSTS = '/api/v1/content/post';

/** With it, an entry's JSON is about 1 KiB. */
const BODY = ''.padEnd(800, 'A write that is safe to retry. ');

export interface Post {
  readonly title: string;
  readonly body: string;
  readonly series: string;
}

export interface Entry {
  readonly id: string;
  readonly data: Post;
}

export function newPost(series = 'news'): Post {
  return { title: randomUUID(), body: BODY, series };
}

export function createRequest(
  { authorization }: CmsServer,
  data: Partial<Post>,
  key?: string,
): string {
  return requestText('POST', POSTS, { authorization, key, body: JSON.stringify({ data }) });
}

export function expectCreated(
  answer: Answer,
  { title }: Pick<Post, 'title'>,
  keyed: boolean,
): void {
  const wasFirstUse = answer.head.includes('\r\nIdempotency-Replayed: false');
  expectAnswer(answer, 201, answer.body.includes(title) && wasFirstUse === keyed);
}

export function creating(server: CmsServer, keyed: boolean): Operation {
  return async (connection) => {
    const post = newPost();
    const request = createRequest(server, post, keyed ? randomUUID() : undefined);
    expectCreated(await connection.send(request), post, keyed);
  };
}
