import assert from 'node:assert/strict';
import sharp from 'sharp';
import { ok, type ApiClient } from '../support/api-client.js';
import { multipart } from '../support/multipart.js';
import { eventually } from '../support/waiting.js';
import { WEBHOOKS, type Subscriber } from '../webhooks/subscriber.js';
import type { Transcript } from './transcript.js';

export const WRITERS = '/api/v1/content/writer';
export const BOOKS = '/api/v1/content/book';
export const NOTICES = '/api/v1/content/notice';
const MEDIA = '/api/v1/media';
const CAPTURES = '/api/admin/request-captures';

/** This name leads nowhere, unless a test redirects it to its own subscriber. */
export const SUBSCRIBER_ADDRESS = 'subscriber.test:80';

/** The schedule and the next delivery attempts come due this long after they are left. */
export const DUE_IN_MS = 8000;

export type Library = Awaited<ReturnType<typeof fillLibrary>> &
  Awaited<ReturnType<typeof leavePendingWork>>;

/** Books by title, each with a search that finds it alone. */
const SEARCHES = {
  'Crème brûlée': 'creme',
  'Война и мир': 'ВОЙНА',
  'Η θάλασσα': 'θαλασσα',
  上海旅游指南: '旅游',
  مَدْرَسَة: 'مَدْرَسَة',
  'हिन्दी कहानियाँ': 'हिन्दी',
  ภาษาไทย: 'ภาษา',
  'Acme™ Widget': 'widget',
};

const title = { name: 'title', field_type: 'text', required: true };
const relation = (name: string, relation_to: string, relation_type: string) => ({
  name,
  field_type: 'relation',
  relation_to,
  relation_type,
});

const TYPES = [
  { name: 'writer', with_soft_delete: true, fields: [title] },
  { name: 'notice', with_draft_publish: true, fields: [title] },
  {
    name: 'book',
    with_draft_publish: true,
    with_soft_delete: true,
    fields: [
      title,
      { name: 'blurb', field_type: 'rich_text' },
      { name: 'stock', field_type: 'number', indexed: true },
      { name: 'cover', field_type: 'media' },
      { ...relation('writer', 'writer', 'belongs_to'), required: true },
      relation('translators', 'writer', 'many_to_many'),
    ],
  },
];

/** Fills a tenant with files, drafts, a bin, revisions, words in many scripts and a capture. */
export async function fillLibrary(admin: ApiClient, transcript: Transcript) {
  for (const type of TYPES) await ok(admin.post('/api/admin/schemas', type));
  const media = await uploadFiles(admin);
  const add = async (path: string, data: object): Promise<string> =>
    (await ok(admin.post(path, { data }))).id;

  await ok(admin.post(`${CAPTURES}/rules`, { route_pattern: WRITERS, method: 'POST' }));
  const writer = await add(WRITERS, { title: 'Stays' });
  const [capture] = await eventually(async () => {
    const { data } = await ok(admin.get(CAPTURES));
    assert.equal(data.length, 1);
    return data;
  });

  const searched = await add(WRITERS, { title: 'Of many scripts' });
  for (const title of Object.keys(SEARCHES)) await add(BOOKS, { title, writer: searched });
  await add(BOOKS, { title: 'Entities', blurb: '<p>&Omega;κεανός</p>', writer: searched });

  const revised = await add(BOOKS, {
    title: 'First title',
    blurb: `<p><img src="${media.photo.url}"></p>`,
    stock: 10,
    cover: media.photo.id,
    writer,
    translators: [searched, writer],
  });
  await ok(admin.patch(`${BOOKS}/${revised}`, { data: { title: 'Second title' } }));
  await ok(admin.patch(`${BOOKS}/${revised}`, { data: { translators: [writer] } }));
  const sale = { op: 'increment', type: 'book', id: revised, data: { stock: -1 } };
  await transcript.write(admin, 'sale', '/api/v1/batch', { operations: [sale] }, 200);

  const drafted = await add(BOOKS, { title: 'Live', writer });
  const changes = { title: 'Drafted', translators: [writer] };
  await ok(admin.put(`${BOOKS}/${drafted}/draft`, { data: changes }));
  const hidden = await add(BOOKS, { title: 'Hidden', writer, _status: 'draft' });
  await ok(admin.put(`${BOOKS}/${hidden}/publish`, { publish_at: '2999-01-31T09:30:00Z' }));

  const binned = await add(BOOKS, { title: 'In the bin', writer, translators: [writer] });
  await ok(admin.delete(`${BOOKS}/${binned}`));
  const binnedWriter = await add(WRITERS, { title: 'Went with a book' });
  const cascaded = await add(BOOKS, { title: 'Went with its writer', writer: binnedWriter });
  await ok(admin.delete(`${WRITERS}/${binnedWriter}`));

  const large = { data: { title: 'Large', blurb: 'long '.repeat(14_000), writer } };
  await transcript.write(admin, 'over-64-kib', BOOKS, large);

  const revisions: { id: string }[] = await ok(admin.get(`${BOOKS}/${revised}/revisions`));
  const searches = Object.values(SEARCHES).map((q) => `${BOOKS}?q=${encodeURIComponent(q)}`);
  await transcript.read(admin, [
    '/api/admin/schemas',
    MEDIA,
    `${MEDIA}?q=plage`,
    `${CAPTURES}/rules`,
    `${CAPTURES}/${capture.id}`,
    `${BOOKS}/${revised}?populate=cover,writer,translators`,
    `${BOOKS}/${revised}/revisions`,
    ...revisions.map(({ id }) => `${BOOKS}/${revised}/revisions/${id}`),
    `${BOOKS}/${drafted}`,
    `${BOOKS}/${drafted}/draft`,
    `${BOOKS}?filters[_status]=draft`,
    `${BOOKS}?filters[_deleted]=true`,
    `${WRITERS}?filters[_deleted]=true`,
    `${BOOKS}?filters[stock][gte]=1&sort=-stock`,
    `${BOOKS}/count`,
    ...searches,
  ]);
  const found = transcript.reads.slice(-searches.length).map(({ answer }) => answer.body);
  assert.deepEqual(
    found.map((books) => books.map(({ data }) => data.title)),
    Object.keys(SEARCHES).map((title) => [title]),
  );
  const entries = { writer, searched, revised, drafted, binned, binnedWriter, cascaded };
  return { caller: admin.headers, media, entries, captureId: capture.id };
}

/** The upload of a public photo and a private text. A repeat under its key is a replay. */
export function upload(admin: ApiClient, photo: Buffer) {
  const form = multipart(
    ['file', { filename: 'plage.jpg', content: photo }],
    ['file', { filename: 'Größe.txt', content: 'A private text' }],
    ['public', 'true'],
    ['public', 'false'],
    ['alt_text', 'Une plage'],
  );
  return admin.post(MEDIA, form.body, { ...form, key: 'upload' });
}

async function uploadFiles(admin: ApiClient) {
  const position = {
    GPSLatitudeRef: 'N',
    GPSLatitude: '48/1 51/1 30/1',
    GPSLongitudeRef: 'E',
    GPSLongitude: '2/1 17/1 40/1',
  };
  const jpeg = await sharp({ create: { width: 320, height: 200, channels: 3, background: 'teal' } })
    .withExif({ IFD3: position })
    .jpeg()
    .toBuffer();
  const [photo, text] = await ok(upload(admin, jpeg));
  const small = await admin.get(`${photo.url}?size=small`);
  assert.equal(small.status, 200);
  return { photo, text, jpeg: jpeg.toString('base64'), small: small.bytes.toString('base64') };
}

/** Leaves a dead delivery, two pending ones of one entry, and a schedule that is nearly due. */
export async function leavePendingWork(
  admin: ApiClient,
  transcript: Transcript,
  subscriber: Subscriber,
) {
  const { id, url, secret } = await subscriber.subscribe(admin, {
    url: `http://${SUBSCRIBER_ADDRESS}/hook?token=of-the-subscriber`,
    events: ['after_create', 'after_update'],
    schemas: ['notice'],
  });
  const { new_secret } = await ok(admin.post(`${WEBHOOKS}/${id}/rotate-secret`));
  const deliveries = (state: string) => `${WEBHOOKS}/${id}/deliveries?state=${state}`;
  const untilTried = (state: string) =>
    eventually(async () => {
      const { data } = await ok(admin.get(deliveries(state)));
      assert(data.some(({ status_code }) => status_code === 503));
    });
  const askToWait = (seconds: number) => {
    subscriber.answer = (response) => response.writeHead(503, { 'retry-after': seconds }).end();
  };

  askToWait(7 * 86_400);
  const scheduled = (await ok(admin.post(NOTICES, { data: { title: 'Before' } }))).id;
  await untilTried('dead');
  await transcript.read(admin, [deliveries('dead')]);

  askToWait(DUE_IN_MS / 1000 / 2);
  const notice = await ok(admin.post(NOTICES, { data: { title: 'Première 🎉' } }));
  await ok(admin.patch(`${NOTICES}/${notice.id}`, { data: { title: 'Deuxième' } }));
  await untilTried('pending');
  const pending = (await ok(admin.get(deliveries('pending')))).data.map(({ id }) => id).reverse();

  await ok(admin.put(`${NOTICES}/${scheduled}/draft`, { data: { title: 'On schedule' } }));
  const publish_at = new Date(Date.now() + DUE_IN_MS).toISOString();
  await ok(admin.put(`${NOTICES}/${scheduled}/publish`, { publish_at }));

  const [dead, tried] = subscriber.requests.map(({ body }) => body);
  return { scheduled, webhook: { id, url, secrets: [secret, new_secret], dead, tried, pending } };
}
