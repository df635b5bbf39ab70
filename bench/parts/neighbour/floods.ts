import { setTimeout as sleep } from 'node:timers/promises';
import { ADD_FIELD } from './long-work.js';
import { CONTENT, atOnce, rowsOf, tally, type Noise } from './noise.js';

/** How long idle sockets are held. The server drops them only after `STALL_TIMEOUT`. */
const HOLD_MS = 3000;

export const unread: Noise = {
  what: 'asks for a page of 61 MB on 15 sockets, and never reads',
  fill: 'trees',
  async run(stage) {
    const call = { path: `${CONTENT}/tree?limit=${rowsOf(stage, 'trees')}` };
    const heads = await atOnce(15, () => stage.client.head(call));
    await sleep(stage.sized(HOLD_MS));
    const replies = heads.map(({ statusCode = 0 }) => ({ status: statusCode, text: '' }));
    return { answers: tally(replies, 200, 503) };
  },
};

export const filters: Noise = {
  what: 'sends 30 filters without an index at once, over 200,000 entries',
  fill: 'posts',
  async run({ client }) {
    const replies = await atOnce(30, (at) =>
      client.send({ path: `${CONTENT}/post?filters[title]=none-${at}` }),
    );
    return { answers: tally(replies, 200, 503) };
  },
};

export const waits: Noise = {
  what: 'repeats a running type change 1,500 times, with `Prefer: wait`',
  fill: 'posts',
  async run({ client, sized }) {
    const call = { ...ADD_FIELD, headers: { 'idempotency-key': 'change', prefer: 'wait=10' } };
    const replies = await atOnce(1 + sized(1500), () => client.send(call));
    return { answers: tally(replies, 200, 409, 503) };
  },
};

export const halfSent: Noise = {
  what: 'sends half of 2,000 bodies',
  async run({ client, sized }) {
    const call = { method: 'POST', path: `${CONTENT}/post`, headers: { 'content-length': 2000 } };
    const refusals: { status: number; text: string }[] = [];
    await atOnce(sized(2000), () => {
      const sent = client.open(call).on('response', ({ statusCode = 0 }) => {
        refusals.push({ status: statusCode, text: '' });
      });
      return Promise.resolve(sent.write('{"data":{"title":"'.padEnd(1000, 'a')));
    });
    await sleep(sized(HOLD_MS));
    return { answers: tally(refusals, 503) || 'none' };
  },
};
