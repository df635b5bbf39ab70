import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { Certificate } from '../support/certificate.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { Subscriber, TO_LOOPBACK, verifies } from './subscriber.js';

const SET_CLOCK = fileURLToPath(new URL('../releases/set-clock.mjs', import.meta.url));
const HOUR = 3_600_000;
const [FIRST_KEY, SECOND_KEY] = ['a', 'b'].map((letter) => letter.repeat(32));

const [trusted, untrusted] = [new Certificate(), new Certificate()];
afterAll(() => [trusted, untrusted].forEach((certificate) => certificate.remove()));

// The tests run in order, on one webhook whose subscriber keeps failing.
describe.each(inThisRun(ENGINES))(
  'a webhook over HTTPS, through a day of restarts on %s',
  (engine) => {
    const suite = useCms(engine, () => ({
      nodeArgs: ['--import', SET_CLOCK],
      env: {
        ...TO_LOOPBACK,
        NODE_EXTRA_CA_CERTS: trusted.file,
        JWT_EXPIRY_SECS: '604800',
        TEST_CLOCK_MS: String(Date.now()),
      },
    }));
    let subscriber: Subscriber;
    let stranger: Subscriber;
    let url: string;
    let secrets: string[];

    beforeAll(async () => {
      [subscriber, stranger] = [await Subscriber.start(trusted), await Subscriber.start(untrusted)];
      url = `${subscriber.url}/planted`;
    });
    afterAll(() => [subscriber, stranger].forEach((each) => each?.stop()));

    const delivery = async () =>
      (await ok(suite.root.get(`${subscriber.path}/deliveries`))).data[0];
    const test = () => ok(suite.root.post(`${subscriber.path}/test`));
    const signedBy = () => secrets.map((secret) => verifies(secret, subscriber.requests.at(-1)!));
    async function stored() {
      const tables = ['webhooks', 'webhook_deliveries', 'webhook_payloads', 'audit_log', 'outbox'];
      const rows = tables.map((table) => suite.database.query(`select * from ${table}`));
      return JSON.stringify(await Promise.all(rows));
    }
    const IN_CLEAR = /whsec_|planted|127\.0\.0\.1/;

    /** Restarts that many hours on, and gives the delivery once it has been tried again. */
    async function restartAfter(hours: number, IDEMPOTENCY_SECRETS: string) {
      const TEST_CLOCK_MS = String(Date.now() + hours * HOUR);
      await suite.cms.kill();
      // PostgreSQL keeps the outbox's time by its own clock.
      await suite.database.query('update outbox set due_at = not_before, owner = null');
      await suite.cms.restart({ TEST_CLOCK_MS, IDEMPOTENCY_SECRETS });
      return eventually(async () => {
        const tried = await delivery();
        const dueAt = Date.parse(tried.next_attempt_at);
        expect(tried.state === 'dead' || dueAt > Number(TEST_CLOCK_MS)).toBe(true);
        return tried;
      });
    }

    it('sends only to a certificate that is trusted', async () => {
      await subscriber.subscribe(suite.root, { url: stranger.url });
      expect(await test()).toMatchObject({
        success: false,
        message: expect.stringMatching(/self.signed certificate/),
      });
      expect(stranger.requests).toEqual([]);

      await ok(suite.root.put(subscriber.path, { url }));
      const { new_secret } = await ok(suite.root.post(`${subscriber.path}/rotate-secret`));
      secrets = [subscriber.webhook.secret, new_secret];
      subscriber.answer = (response) => response.writeHead(500).end(response.req.url);
      await (await TestType.define(suite.root)).add({ title: 'one' });

      expect((await subscriber.received(1))[0]).toMatchObject({ data: { title: 'one' } });
      expect(signedBy()).toEqual([true, true]);
      await eventually(async () => expect((await delivery()).error).toContain('planted'));
      expect(await stored()).not.toMatch(IN_CLEAR);
    });

    it('still retries after 23 hours, with both secrets, and seals rows that were in clear', async () => {
      await suite.cms.kill();
      const until = new Date(Date.now() + 24 * HOUR).toISOString();
      const retired = JSON.stringify([{ secret: secrets[0], until }]);
      const moved = { url: { from: 'https://planted.example/…', to: 'https://127.0.0.1/…' } };
      for (const change of [
        `webhooks set url = '${url}', secret = '${secrets[1]}', retired_secrets = '${retired}'`,
        `audit_log set changes = '${JSON.stringify(moved)}' where action = 'webhook.update'`,
      ]) {
        await suite.database.query(`update ${change}`);
      }
      await suite.database.query(
        `insert into webhook_deliveries
         (id, tenant_id, webhook_id, event, schema_name, entry_id, state, created_at, error)
       select '0', tenant_id, webhook_id, event, schema_name, entry_id, 'dead', created_at, 'planted'
       from webhook_deliveries`,
      );

      expect(await restartAfter(23, FIRST_KEY!)).toMatchObject({ state: 'pending' });
      expect(signedBy()).toEqual([true, true]);
      expect(await stored()).not.toMatch(IN_CLEAR);
      const audit = await ok(suite.root.get('/api/admin/audit-log?action=webhook.update'));
      expect(audit.data).toMatchObject([{ changes: moved }]);
    }, 240_000);

    it('gives up after 24 hours, by when the old secret has ended', async () => {
      await restartAfter(24.1, `${SECOND_KEY},${FIRST_KEY}`);

      expect(await delivery()).toMatchObject({ state: 'dead', next_attempt_at: null });
      expect(signedBy()).toEqual([false, true]);
      const dead = await ok(suite.root.get(`${subscriber.path}/deliveries?state=dead`));
      expect(dead.data).toMatchObject([{ status_code: 500 }, { error: 'planted' }]);
      expect((await suite.root.get('/metrics')).text).toContain('attempts_total{outcome="dead"} 1');
    }, 240_000);

    it("doesn't open with the database's own secret or an older one, and can be mended", async () => {
      await suite.cms.restart({ IDEMPOTENCY_SECRETS: FIRST_KEY });
      const error = expect.stringContaining('missing from IDEMPOTENCY_SECRETS');
      expect(await ok(suite.root.get(subscriber.path))).toMatchObject({
        url: '',
        health: { error },
      });
      expect(await test()).toMatchObject({ success: false, message: error });
      expect(suite.cms.output).toEqual(error);

      subscriber.answer = (response) => response.end();
      await ok(suite.root.put(subscriber.path, { url }));
      secrets = [(await ok(suite.root.post(`${subscriber.path}/rotate-secret`))).new_secret];
      expect(await test()).toMatchObject({ success: true });
      expect(signedBy()).toEqual([true]);
    }, 240_000);
  },
);
