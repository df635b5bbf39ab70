import { randomUUID } from 'node:crypto';
import type { Operation } from '../../load/closed-loop.js';
import type { Connection } from '../../load/connection.js';
import { expectAnswer, requestText } from '../../load/http.js';
import type { CmsServer } from '../../rig/cms-server.js';
import { createRequest, expectCreated, newPost, POSTS, type Entry } from '../../rig/posts.js';

export const VISIT = 'create, replay, misused key, invalid create, update, read, list and delete';
export const REQUESTS_A_VISIT = 8;

/** One client's visit, in which every answer is checked. It leaves two keys and no entry behind. */
export function visiting(server: CmsServer): Operation<string> {
  return async (connection) => {
    const id = await keyedRequests(server, connection);
    await plainRequests(server, connection, `${POSTS}/${id}`);
    return VISIT;
  };
}

async function keyedRequests(server: CmsServer, connection: Connection): Promise<string> {
  const [post, key] = [newPost(), randomUUID()];
  const first = await connection.send(createRequest(server, post, key));
  expectCreated(first, post, true);
  const replay = await connection.send(createRequest(server, post, key));
  expectAnswer(replay, 201, replay.body === first.body);
  const misuse = await connection.send(createRequest(server, newPost(), key));
  expectAnswer(misuse, 422, misuse.head.includes('parameters_mismatch'));
  const invalid = await connection.send(createRequest(server, {}, randomUUID()));
  expectAnswer(invalid, 422, invalid.body.includes('"field":"title"'));
  return (JSON.parse(first.body) as Entry).id;
}

async function plainRequests(
  { authorization }: CmsServer,
  connection: Connection,
  path: string,
): Promise<void> {
  const title = randomUUID();
  const body = JSON.stringify({ data: { title } });
  const update = await connection.send(requestText('PUT', path, { authorization, body }));
  expectAnswer(update, 200, update.body.includes(title));
  const read = await connection.send(requestText('GET', path, { authorization }));
  expectAnswer(read, 200, read.body.includes(title));
  const list = await connection.send(requestText('GET', POSTS, { authorization }));
  expectAnswer(list, 200, list.body.startsWith('[{'));
  expectAnswer(await connection.send(requestText('DELETE', path, { authorization })), 204);
}
