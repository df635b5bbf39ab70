import assert from 'node:assert/strict';
import { TYPES } from './install.js';
import { CONTENT, SCHEMAS, countOf, rowsOf, tally, whileSending, type Noise } from './noise.js';
import type { Call, Reply } from './noisy-client.js';

const TENANTS = '/api/admin/tenants';
const NEW_POST = { path: `${CONTENT}/post`, body: { data: { title: 'New' } } };
const STATE = { name: 'state', field_type: 'text', required: true, default: 'new' };

export const ADD_FIELD: Call = {
  path: SCHEMAS,
  body: { ...TYPES.post, fields: [...TYPES.post.fields, STATE] },
};

export const typeChange: Noise = {
  what: 'adds a required field with a default to 200,000 entries, while 30 clients write to them',
  fill: 'posts',
  async run(stage) {
    const change = (): Promise<Reply> => stage.client.send(ADD_FIELD);
    const { reply, others } = await whileSending(stage, 30, NEW_POST, change);
    const answers = `${tally([reply], 200)}; writers: ${tally(others, 201, 503)}`;
    const made = others.filter(({ status }) => status === 201).length;
    const total = await countOf(stage, 'post', '?filters[state]=new');
    assert(total === rowsOf(stage, 'posts') + made, `${total} entries have the default`);
    return { answers, workMs: reply.ms };
  },
};

export const busyTenant: Noise = {
  what: 'is deleted while six clients create entries in it, 24 times',
  async run(stage) {
    const { client, install, sized } = stage;
    const root = { authorization: install.root };
    const deletions: Reply[] = [];
    while (deletions.length < sized(24)) {
      const slug = `busy-${deletions.length}`;
      const made = await client.send({ path: TENANTS, headers: root, body: { slug, name: slug } });
      const headers = { ...root, 'x-tenant-id': slug };
      tally([made, await client.send({ path: SCHEMAS, headers, body: TYPES.post })], 200, 201);
      const { id } = JSON.parse(made.text) as { id: string };
      const { reply, others } = await whileSending(stage, 6, { ...NEW_POST, headers }, () =>
        client.send({ method: 'DELETE', path: `${TENANTS}/${id}`, headers: root }),
      );
      tally(others, 201, 404);
      deletions.push(reply);
    }
    return { answers: tally(deletions, 204) };
  },
};

export const largeTenant: Noise = {
  what: 'is deleted with its 200,000 entries',
  fill: 'posts',
  async run({ client, install }) {
    const path = `${TENANTS}/${install.noisy.tenantId}`;
    const headers = { authorization: install.root };
    const reply = await client.send({ method: 'DELETE', path, headers });
    return { answers: tally([reply], 204), workMs: reply.ms };
  },
};

export const cascade: Noise = {
  what: 'deletes the target of 50,000 required links',
  fill: 'comments',
  async run(stage) {
    const path = `${CONTENT}/page/${stage.install.noisy.entryId}`;
    const reply = await stage.client.send({ method: 'DELETE', path });
    const answers = tally([reply], 204);
    assert((await countOf(stage, 'comment')) === 0, 'entries are left');
    return { answers, workMs: reply.ms };
  },
};

export const bulk: Noise = {
  what: 'posts a bulk of 1,000 into 200 indexed fields',
  async run(stage) {
    const items = Array<object>(stage.sized(1000)).fill({});
    const reply = await stage.client.send({ path: `${CONTENT}/wide/bulk`, body: { items } });
    const answers = tally([reply], 201);
    const total = await countOf(stage, 'wide', '?filters[f199]=199');
    assert(total === items.length, `${total} entries are in the index`);
    return { answers };
  },
};
