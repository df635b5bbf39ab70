import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { DENSE_JSON } from './fills.js';
import { TYPES } from './install.js';
import { CONTENT, SCHEMAS, atOnce, rowsOf, tally, type Noise } from './noise.js';
import type { Reply } from './noisy-client.js';

const CJK = { first: 0x4e00, count: 20_992 };
const DENSE_BODY = Buffer.from(`{"data":{"nodes":${DENSE_JSON}}}`);

export const url: Noise = {
  what: 'posts a URL whose host is 300,000 CJK characters',
  async run({ client, sized }) {
    const host = Array.from({ length: sized(300_000) }, (_, at) =>
      String.fromCharCode(CJK.first + (at % CJK.count)),
    );
    const body = { data: { link: `https://${host.join('')}/` } };
    return { answers: tally([await client.send({ path: `${CONTENT}/page`, body })], 422) };
  },
};

export const dense: Noise = {
  what: 'lists 60 entries of 340,000 `{}` each, adds a field, and stores 60 more',
  fill: 'trees',
  async run(stage) {
    const { client } = stage;
    const count = rowsOf(stage, 'trees');
    const usualPage = await client.send({ path: `${CONTENT}/tree` });
    const all = await client.send({ path: `${CONTENT}/tree?limit=${count}` });
    const added = { name: 'label', field_type: 'text', required: true, default: 'none' };
    const body = { ...TYPES.tree, fields: [...TYPES.tree.fields, added] };
    const changed = await client.send({ path: SCHEMAS, body });
    const stored: Reply[] = [];
    while (stored.length < count) {
      stored.push(await client.send({ path: `${CONTENT}/tree`, body: DENSE_BODY }));
    }
    const answers = `${tally([usualPage, all, changed], 200)}, ${tally(stored, 201)}`;
    assert(all.bytes > count * DENSE_JSON.length, 'the page lacks entries');
    return { answers };
  },
};

export const gzip: Noise = {
  what: 'sends 100 such bodies gzipped, with no token',
  async run({ client, sized }) {
    const headers = { authorization: '', 'content-encoding': 'gzip' };
    const call = { path: `${CONTENT}/tree`, headers, body: gzipSync(DENSE_BODY) };
    return { answers: tally(await atOnce(sized(100), () => client.send(call)), 401) };
  },
};

export const parameters: Noise = {
  what: 'puts a filter after 1,000 other parameters',
  async run({ client, sized }) {
    const others = Array.from({ length: sized(1000) }, (_, at) => `p${at}=1&`).join('');
    const reply = await client.send({ path: `${CONTENT}/page?${others}filters[link]=none` });
    assert(reply.status !== 200 || reply.text === '[]', 'the filter was dropped');
    return { answers: tally([reply], 400, 422) };
  },
};
