import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { expectRefused, statusOf, times } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { CmsProcess, PASSWORD } from '../support/cms-process.js';
import { ENGINES, inThisRun, useCms } from '../support/cms-suite.js';
import { storedRows } from '../support/routes/stored-rows.js';
import { eventually } from '../support/waiting.js';
import { MailServer, PUBLIC_URL } from './mail-server.js';

const USERS = '/api/admin/users';
const AUTH = '/api/admin/auth';
const NEW_PASSWORD = 'another-password-for-tests';

describe.each(inThisRun(ENGINES))('invitations and resets on %s', (engine) => {
  let mail: MailServer;
  beforeAll(async () => void (mail = await MailServer.start()));
  afterAll(() => mail.stop());
  const suite = useCms(engine, () => ({
    env: { ...mail.env, IDEMPOTENCY_LOCK_TTL: '1s', TRUSTED_PROXIES: '127.0.0.1' },
    nodeArgs: ['--import', new URL('kill-at.mjs', import.meta.url).href],
  }));

  let made = 0;
  const newEmail = () => `person-${++made}@example.com`;
  const invite = (email: string, options = {}, admin = suite.root) =>
    admin.post(`${USERS}/invite`, { email, roles: ['editor'] }, options);
  const forgot = (email: string, from = `10.0.0.${++made}`, headers = {}) =>
    suite.cms.anonymous
      .with({ 'x-forwarded-for': from, ...headers })
      .post(`${AUTH}/forgot-password`, { email });
  const redeem = (token: string) =>
    suite.cms.anonymous.post(`${AUTH}/reset-password`, { token, password: NEW_PASSWORD });
  const signIn = (email: string, password: string) =>
    statusOf(suite.cms.anonymous.post(`${AUTH}/login`, { email, password }));
  const allSent = () =>
    eventually(async () => expect(await suite.database.query('select id from outbox')).toEqual([]));

  it('let the invited person choose a password, once', async () => {
    const email = newEmail();
    expect(await ok(invite(` ${email} `))).toMatchObject({ email, link: null });
    const { token, body } = await mail.nth(email);
    expect(body).toContain(`${PUBLIC_URL}/sign-in/accept#token=${token}`);
    await allSent();
    const rows = await (await storedRows(engine, suite.database))();
    expect([...rows].filter((row) => row.includes(token))).toEqual([]);

    const statuses = await Promise.all(times(3, () => statusOf(redeem(token))));
    expect(statuses.sort()).toEqual([200, 422, 422]);
    expect(await signIn(email, NEW_PASSWORD)).toBe(200);
    expect((await ok(suite.root.get(USERS)))[0]).toMatchObject({ email, roles: ['editor'] });
    expect(await ok(suite.root.get(`${USERS}/invitations`))).toEqual([]);
    expect(await statusOf(invite(email.toUpperCase()))).toBe(409);
  });

  it('end a link that is replaced, withdrawn or expired', async () => {
    const email = newEmail();
    await ok(invite(email));
    const first = await mail.nth(email);
    const { id } = await ok(invite(email));
    const second = await mail.nth(email, 2);
    await expectRefused(redeem(first.token), 422, 'token');
    await ok(suite.root.delete(`${USERS}/invitations/${id}`));
    await expectRefused(redeem(second.token), 422, 'token');

    await ok(invite(email));
    const third = await mail.nth(email, 3);
    await suite.database.query(`update password_links set expires_at = '2020' returning id`);
    await expectRefused(redeem(third.token), 422, 'token');
  });

  it('reset a password, end its sessions, and never take the link from the request', async () => {
    const user = await suite.cms.addUser(suite.root, 'viewer');
    const { email } = user.user;
    const elsewhere = {
      host: 'other.test',
      'x-forwarded-host': 'other.test',
      origin: 'https://other.test',
    };
    expect(await statusOf(forgot(email.toUpperCase(), undefined, elsewhere))).toBe(202);
    const { token, body, headers } = await mail.nth(email);
    expect(body).toContain(`${PUBLIC_URL}/sign-in/reset#token=`);
    expect([body, ...headers].join()).not.toContain('other.test');

    await ok(redeem(token));
    expect(await statusOf(user.get(`${AUTH}/me`))).toBe(401);
    expect(
      await statusOf(
        suite.cms.anonymous.post(`${AUTH}/refresh`, { refresh_token: user.refreshToken }),
      ),
    ).toBe(401);
    expect([await signIn(email, PASSWORD), await signIn(email, NEW_PASSWORD)]).toEqual([401, 200]);
    await expectRefused(redeem(token), 422, 'token');

    await ok(forgot(email));
    const unused = await mail.nth(email, 2);
    await ok(suite.root.put(`${USERS}/${user.user.id}/password`, { password: PASSWORD }));
    await expectRefused(redeem(unused.token), 422, 'token');
  });

  it("end a reset link when its user's roles change", async () => {
    const { user } = await suite.cms.addUser(suite.root, 'viewer');
    await ok(suite.root.post(`${USERS}/${user.id}/reset-link`));
    const { token } = await mail.nth(user.email);
    await ok(suite.root.put(`${USERS}/${user.id}/roles`, { roles: ['super_admin'] }));
    await expectRefused(redeem(token), 422, 'token');
  });

  it.each(['deleted', 'demoted'])('end the links of an admin who is %s', async (fate) => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const { user } = await suite.cms.addUser(suite.root, 'viewer');
    const [theirs, anothers] = [newEmail(), newEmail()];
    await ok(invite(theirs, {}, admin));
    await ok(admin.post(`${USERS}/${user.id}/reset-link`));
    await ok(invite(anothers));
    const ended = [await mail.nth(theirs), await mail.nth(user.email)];

    const path = `${USERS}/${admin.user.id}`;
    await ok(
      fate === 'deleted'
        ? suite.root.delete(path)
        : suite.root.put(`${path}/roles`, { roles: ['editor'] }),
    );
    for (const { token } of ended) await expectRefused(redeem(token), 422, 'token');
    await ok(redeem((await mail.nth(anothers)).token));
  });

  it.each(['before-commit', 'before-sending', 'after-sending'])(
    'lose no mail and make no second link if the server is killed %s',
    async (point) => {
      // Each kill costs a boot, so each engine takes one kind of link at each point.
      const isReset = (engine === 'sqlite') === (point === 'before-sending');
      const email = isReset
        ? (await suite.cms.addUser(suite.root, 'viewer')).user.email
        : newEmail();
      const ask = () => (isReset ? forgot(email) : invite(email, { key: email }));
      writeFileSync(join(suite.cms.folder, point), '');
      await ask().catch(() => undefined);
      await suite.cms.exited;
      await suite.cms.restart();
      if (point === 'before-commit')
        expect(await suite.database.query('select id from outbox')).toEqual([]);
      if (point === 'before-commit' || !isReset) await ok(ask());
      await allSent();

      const mails = mail.to(email);
      expect(mails).toHaveLength(point === 'after-sending' ? 2 : 1);
      expect(new Set(mails.map(({ messageId, token }) => messageId + token)).size).toBe(1);
      const links = await suite.database.query(
        `select id from password_links where email = '${email}'`,
      );
      expect(links).toHaveLength(1);

      if (point === 'after-sending') {
        writeFileSync(join(suite.cms.folder, 'while-redeeming'), '');
        await expect(redeem(mails[0]!.token)).rejects.toThrow();
        await suite.cms.restart();
      }
      await ok(redeem(mails[0]!.token));
    },
    120_000,
  );

  if (engine !== 'sqlite') return;

  it('answer alike for any address, and limit both the asker and the mails', async () => {
    const { email } = (await suite.cms.addUser(suite.root, 'viewer')).user;
    const answers = await Promise.all(
      times(10, (at) => forgot(at % 2 ? email : 'nobody@example.com', '10.1.1.1')),
    );
    expect(new Set(answers.map(({ status, text }) => `${status} ${text}`))).toEqual(
      new Set(['202 ']),
    );
    expect(await forgot(newEmail(), '10.1.1.1')).toMatchObject({
      status: 429,
      headers: { 'retry-after': expect.any(String) },
    });
    await allSent();
    expect(mail.to('nobody@example.com')).toEqual([]);
    expect(mail.to(email).length).toBeLessThanOrEqual(3);
    const statuses = await Promise.all(mail.to(email).map(({ token }) => statusOf(redeem(token))));
    expect(statuses.filter((status) => status === 200)).toHaveLength(1);
  });

  it('succeed while the mail server is away, and the mail follows with a link that is still good', async () => {
    const email = newEmail();
    await mail.stop();
    await ok(invite(email));
    await eventually(() => expect(suite.cms.output).toContain('ECONNREFUSED'));
    await suite.database.query(`update password_links set expires_at = '2020' returning id`);
    await mail.listen();
    await ok(redeem((await mail.nth(email)).token));
  });

  it('give up at once on an address that the mail server does not know', async () => {
    await ok(invite('unknown@example.com'));
    await allSent();
    const { data } = await ok(suite.root.get('/api/admin/idempotency/ops/messages'));
    expect(data).toMatchObject([{ error: expect.stringContaining('No such user') }]);
  });

  it('let no name or address add a header, a recipient or markup', async () => {
    const name = 'Acme\r\nBcc: spy@example.com\r\n\r\n<b>bold</b>';
    await ok(suite.root.post('/api/admin/tenants', { slug: 'acme', name }));
    const email = newEmail();
    await ok(invite(email, {}, suite.root.inTenant('acme')));
    const { to, headers } = await mail.nth(email);
    expect(to).toEqual([email]);
    expect(headers.filter((line) => /^(bcc|content-type)/i.test(line))).toEqual([
      'Content-Type: text/plain; charset=utf-8',
    ]);
    for (const address of [
      'a@example.com\r\nBcc: b@example.com',
      '"a\r\n b"@example.com',
      'a@example.com, b@example.com',
    ]) {
      await expectRefused(invite(address), 422, 'email');
    }
  });

  it("grant no role above the admin's own, and no link to a super admin's account", async () => {
    const admin = await suite.cms.addUser(suite.root, 'admin');
    const { id } = await ok(suite.root.get(`${AUTH}/me`));
    expect(
      await statusOf(admin.post(`${USERS}/invite`, { email: newEmail(), roles: ['super_admin'] })),
    ).toBe(403);
    expect(await statusOf(admin.post(`${USERS}/${id}/reset-link`))).toBe(403);
  });

  it('are shown to the admin if there is no SMTP_URL', async () => {
    await suite.cms.restart({ SMTP_URL: undefined, PUBLIC_URL: undefined });
    const email = newEmail();
    const { link } = await ok(invite(email, { headers: { host: 'other.test' } }));
    expect(link).toMatch(/^\/sign-in\/accept#token=\w{64}$/);
    const { id } = await ok(redeem(link.split('=')[1]));
    const reset = await ok(suite.root.post(`${USERS}/${id}/reset-link`));
    // A stranger's request must not end the link that the admin is passing on.
    expect(await statusOf(forgot(email))).toBe(202);
    await ok(redeem(reset.link.split('=')[1]));
  });

  it('stop the boot if SMTP_URL comes without what a mail needs', async () => {
    const cms = await CmsProcess.launch({ env: { SMTP_URL: mail.env.SMTP_URL } });
    expect(await cms.exited).toBe(1);
    expect(cms.output).toMatch(/MAIL_FROM must be set.*\nPUBLIC_URL must be set/);
    await cms.stop();
  });
});
