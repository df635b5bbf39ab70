import assert from 'node:assert/strict';
import type { Answer, ApiClient } from '../support/api-client.js';

export interface Exchange {
  /** Who asked: the headers with their token or API key. */
  caller: Record<string, string>;
  method: string;
  path: string;
  body?: unknown;
  key?: string;
  answer: Answer;
}

/** Sends requests to a release, and keeps each with its response for the tests to send again. */
export class Transcript {
  readonly writes: Exchange[] = [];
  readonly reads: Exchange[] = [];

  async write(client: ApiClient, key: string, path: string, body: unknown, status = 201) {
    const answer = await client.post(path, body, { key });
    assert.equal(answer.status, status, answer.text);
    this.writes.push({ caller: client.headers, method: 'POST', path, body, key, answer });
    return answer.body;
  }

  async read(client: ApiClient, paths: string[], status = 200) {
    for (const path of paths) {
      const answer = await client.get(path);
      assert.equal(answer.status, status, `${path}: ${answer.text}`);
      this.reads.push({ caller: client.headers, method: 'GET', path, answer });
    }
  }
}
