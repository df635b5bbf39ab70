import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import sharp from 'sharp';
import { Webhook } from 'standardwebhooks';
import { ok } from '../support/api-client.js';
import type { CmsProcess } from '../support/cms-process.js';
import { eventually } from '../support/waiting.js';
import { WEBHOOKS, type Received, type Subscriber } from '../webhooks/subscriber.js';
import { BOOKS, NOTICES, upload, WRITERS } from './library-scenario.js';
import type { Recording } from './recording.js';

interface Running {
  cms: CmsProcess;
  subscriber: Subscriber;
  mediaFolder: string;
  alignOutboxClock: () => Promise<unknown>;
}

/** Uses what the library's scenario left. These tests write, so they come after the recorded reads. */
export function describeLibrary({ library, files }: Recording, running: () => Running) {
  const { caller, media, entries, webhook, scheduled, captureId } = library!;
  const admin = () => running().cms.anonymous.with(caller);
  const book = (id: string) => ok(admin().get(`${BOOKS}/${id}?populate=translators`));
  const jpeg = Buffer.from(media.jpeg, 'base64');

  describe('its files', () => {
    it('are served, with their stored size', async () => {
      const { anonymous } = running().cms;
      const pixelsOf = async (image: Buffer) =>
        (await sharp(image).raw().toBuffer()).toString('hex');
      const photo = await anonymous.get(media.photo.url);
      expect(await pixelsOf(photo.bytes)).toBe(await pixelsOf(jpeg));
      const small = await anonymous.get(`${media.photo.url}?size=small`);
      expect(small.bytes.toString('base64')).toBe(media.small);
      expect((await ok(admin().get(`/api/v1/media/${media.photo.id}`))).has_sizes).toBe(true);
      expect((await admin().get(media.text.url)).text).toBe('A private text');
      expect((await anonymous.get(media.text.url)).status).toBe(401);
    });

    it('tell only editors where they were taken', async () => {
      const degrees = Buffer.from(Uint32Array.of(2, 1, 17, 1, 40, 1).buffer);
      expect(jpeg.includes(degrees)).toBe(true);
      const held = { headers: { 'if-none-match': `"${media.photo.sha256}"` } };
      const { status, bytes } = await running().cms.anonymous.get(media.photo.url, held);
      expect([status, bytes.length, bytes.includes(degrees)]).toEqual([200, jpeg.length, false]);
      expect((await admin().get(`${media.photo.url}?original=true`)).bytes.equals(jpeg)).toBe(true);
    });

    it('are unchanged in the storage', () => {
      expect(Object.values(files!)).toEqual(expect.arrayContaining([media.jpeg, media.small]));
      for (const [name, bytes] of Object.entries(files!)) {
        expect(readFileSync(join(running().mediaFolder, name), 'base64')).toBe(bytes);
      }
    });

    it('are not stored again by a repeat of their upload', async () => {
      expect(await upload(admin(), jpeg)).toMatchObject({
        headers: { 'idempotency-replayed': 'true' },
        body: [media.photo, media.text],
      });
    });

    it('stay while an entry holds them', async () => {
      expect((await admin().delete(`/api/v1/media/${media.photo.id}`)).status).toBe(409);
    });
  });

  describe('its pending work', () => {
    const path = `${WEBHOOKS}/${webhook.id}`;
    const received = (ids: string[]) =>
      eventually(async () => {
        await running().alignOutboxClock();
        const requests = running().subscriber.requests.filter(({ body }) => ids.includes(body.id));
        expect(requests.map(({ body }) => body.id)).toEqual(ids);
        return requests;
      });

    // The server's clock is that of the recording, which `verify` would refuse as too old.
    function expectSigned({ headers, text, body }: Received) {
      const sentAt = new Date(Number(headers['webhook-timestamp']) * 1000);
      const signatures = webhook.secrets.map((key) => new Webhook(key).sign(body.id, sentAt, text));
      expect(String(headers['webhook-signature']).split(' ').sort()).toEqual(signatures.sort());
    }

    it('publishes the draft whose schedule came due', () =>
      eventually(async () => {
        expect(await ok(admin().get(`${NOTICES}/${scheduled}`))).toMatchObject({
          data: { title: 'On schedule' },
          has_draft: false,
          publish_at: null,
        });
      }));

    it('sends the pending deliveries in order, signed with the new and the retired secret', async () => {
      const requests = await received(webhook.pending);
      expect(requests.map(({ body }) => body)).toMatchObject([
        webhook.tried,
        { data: { title: 'Deuxième' }, old_data: { title: 'Première 🎉' } },
      ]);
      requests.forEach(expectSigned);
      expect((await ok(admin().get(path))).url).toBe(webhook.url);
    });

    it('sends the dead delivery once it is retried', async () => {
      await ok(admin().post(`${path}/deliveries/${webhook.dead.id}/retry`));
      const [request] = await received([webhook.dead.id]);
      expect(request!.body).toEqual(webhook.dead);
      expectSigned(request!);
    });
  });

  describe('its entries', () => {
    const stays = [{ id: entries.writer }];

    it('publish their draft', async () => {
      await ok(admin().put(`${BOOKS}/${entries.drafted}/publish`));
      const { data } = await book(entries.drafted);
      expect(data).toMatchObject({ title: 'Drafted', translators: stays });
    });

    it('go back to a revision, and keep the earlier ones', async () => {
      const path = `${BOOKS}/${entries.revised}/revisions`;
      const before = await ok(admin().get(path));
      await ok(admin().put(`${path}/${before.at(-1).id}/restore`));
      expect((await book(entries.revised)).data).toMatchObject({
        title: 'First title',
        cover: media.photo.id,
        translators: [{ id: entries.searched }, ...stays],
      });
      expect((await ok(admin().get(path))).slice(1)).toEqual(before);
    });

    it('come back from the bin with their links', async () => {
      await ok(admin().put(`${BOOKS}/${entries.binned}/undelete`));
      const { data } = await book(entries.binned);
      expect(data).toMatchObject({ writer_id: entries.writer, translators: stays });

      await ok(admin().put(`${WRITERS}/${entries.binnedWriter}/undelete`));
      await ok(admin().put(`${BOOKS}/${entries.cascaded}/undelete`));
      expect((await book(entries.cascaded)).data.writer_id).toBe(entries.binnedWriter);
    });

    it('are found by the words that this build makes of them', async () => {
      for (const words of ['مدرسة', 'acme widget', 'ωκεανος', '上海', 'ภาษาไทย']) {
        const { total } = await ok(admin().get(`${BOOKS}/count?q=${encodeURIComponent(words)}`));
        expect([words, total]).toEqual([words, 1]);
      }
    });

    it('still cascade where a required relation was stored with no on_delete', async () => {
      const count = () => ok(admin().get(`${BOOKS}/count?filters[writer]=${entries.searched}`));
      const total = async () => (await ok(admin().get(`${BOOKS}/count`))).total;
      const [theirs, before] = [(await count()).total, await total()];
      expect(theirs).toBeGreaterThan(0);
      await ok(admin().delete(`${WRITERS}/${entries.searched}`));
      expect(await total()).toBe(before - theirs);
    });
  });

  it('replays its capture', async () => {
    const path = `/api/admin/request-captures/${captureId}/replay`;
    const { replay } = await ok(admin().post(path, { dry_run: true }));
    expect(replay.status_code).toBe(201);
  });
}
