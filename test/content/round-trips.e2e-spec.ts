import { afterAll, describe, expect, it } from '@jest/globals';
import { ok, type Answer } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { TestType, belongsTo, field } from './support.js';

describe('the round trips of a request to PostgreSQL', () => {
  const suite = useCms('postgres');
  let proxy: TcpProxy;
  afterAll(() => proxy.stop());

  /** The fewest of several, since timers and caches that expire ask the database too. */
  async function roundTrips(send: (at: number) => Promise<Answer>) {
    const counts = [];
    for (let at = 0; at < 10; at++) {
      let count = 0;
      proxy.onRequest = () => count++;
      await ok(send(at));
      counts.push(count);
    }
    return Math.min(...counts);
  }

  it('are only those whose answer it needs, and the commit', async () => {
    const url = new URL(suite.database.url);
    proxy = await TcpProxy.start(Number(url.port));
    url.port = String(proxy.port);
    const root = suite.root.on(await suite.replica({ env: { DATABASE_URL: url.href } }));
    const authors = await TestType.define(root);
    const author = await authors.add();
    const posts = await TestType.define(root, [
      field('title', 'text', { indexed: true }),
      field('slug', 'uid', { unique: true }),
      belongsTo('author', authors),
    ]);
    expect({
      plain: await roundTrips(() => posts.post({ title: 'a' })),
      unique: await roundTrips((at) => posts.post({ slug: `s${at}` })),
      linked: await roundTrips(() => posts.post({ author })),
      update: await roundTrips((at) => authors.put(author, { title: `${at}` })),
      entry: await roundTrips(() => authors.get(`/${author}`)),
      list: await roundTrips(() => authors.get()),
    }).toEqual({ plain: 2, unique: 3, linked: 3, update: 3, entry: 2, list: 2 });
  });
});
