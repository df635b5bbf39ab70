import { describe, expect, it } from '@jest/globals';
import { json, type Host, type KeyedRequest } from '../support/host.js';

const NO_KEY = { 'idempotency-key': '' };

/** Sends the fields as a mutation in which `$job` is the request's key. */
export async function mutate(request: KeyedRequest, fields: string, headers = {}) {
  const query = `mutation ($job: String!) { ${fields} }`;
  const init = json({ query, variables: { job: request.key } });
  const { text } = await request.send({ ...init, headers: { ...init.headers, ...headers } });
  const { data, errors } = JSON.parse(text);
  return errors ? { error: errors[0].extensions.code } : data;
}

export function describeMutations(host: Host) {
  describe('a GraphQL mutation', () => {
    const app = host.serve('mutations', '/graphql');
    const BOOK = 'book(job: $job) { id }';

    it('runs once, and a repeat may select other fields', async () => {
      const request = app.request('');
      const { book: first } = await mutate(request, 'book(job: $job) { id createdAt }');
      const all = 'book(job: $job) { id createdAt reminders label year key }';
      expect((await mutate(request, all)).book).toEqual({
        ...first,
        reminders: ['1970-01-01T00:00:00.000Z'],
        label: `Ticket ${first.id}`,
        year: new Date(first.createdAt).getUTCFullYear(),
        key: request.key,
      });
      expect(await request.runs()).toBe(1);
    });

    it('takes each field of a document for work of its own', async () => {
      const request = app.request('');
      const both = `a: ${BOOK} b: ${BOOK}`;
      const first = await mutate(request, both);
      expect(first.a.id).not.toBe(first.b.id);
      expect(await mutate(request, both)).toEqual(first);
      expect(await request.runs()).toBe(2);
    });

    it('takes its key from an argument, under any alias', async () => {
      const request = app.request('');
      const { a, b } = {
        ...(await mutate(request, 'a: bookByArgument(job: $job) { id }', NO_KEY)),
        ...(await mutate(request, 'b: bookByArgument(job: $job) { id }', NO_KEY)),
      };
      expect(b.id).toBe(a.id);
      expect(await request.runs()).toBe(1);
    });

    it("keeps one user's key from another's", async () => {
      const request = app.request('');
      await mutate(request, BOOK);
      await mutate(request, BOOK, { authorization: 'Bearer bob' });
      expect(await request.runs()).toBe(2);
    });

    it('refuses with a code: no key, a key in use, and other arguments', async () => {
      const request = app.request('');
      expect(await mutate(request, BOOK, NO_KEY)).toEqual({ error: 'key_required' });
      await request.hold();
      const first = mutate(request, BOOK);
      await request.until({ waiting: true });
      expect(await mutate(request, BOOK)).toEqual({ error: 'in_progress' });
      await request.release();
      await first;
      const other = 'book(job: $job, seats: 2) { id }';
      expect(await mutate(request, other)).toEqual({ error: 'parameters_mismatch' });
      expect(await request.runs()).toBe(1);
    });

    it('runs again after it threw', async () => {
      const request = app.request('');
      const send = () => mutate(request, 'failOnce(job: $job) { id }');
      expect(await send()).toEqual({ error: 'INTERNAL_SERVER_ERROR' });
      expect(await send()).toEqual(await send());
      expect(await request.runs()).toBe(2);
      await host.call('errors');
    });

    it('runs each time without the decorator', async () => {
      const request = app.request('');
      const send = () => mutate(request, 'unmarked(job: $job) { id }');
      expect(await send()).not.toEqual(await send());
    });
  });
}
