import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, jest } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { ENGINES, useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { MAIN, onceward, tally } from './support.js';

// These tests start processes, and hash a dozen passwords one after another.
jest.setTimeout(240_000);

const cwd = mkdtempSync(join(tmpdir(), 'onceward-cli-'));
afterAll(() => rmSync(cwd, { recursive: true }));

describe('the command line', () => {
  it('is a script that a shell can run', () => {
    expect(readFileSync(MAIN, 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
  });

  it('gives help and the version without loading any package', async () => {
    const env = { NODE_DEBUG: 'esm' };
    const help = await onceward(['--help'], { cwd, env });
    expect(help).toMatchObject({ code: 0, stdout: expect.stringContaining('reset-password') });
    expect(help.stderr).toContain('command-line.js');
    expect(help.stderr).not.toContain('node_modules');

    const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(await onceward(['--version'], { cwd })).toMatchObject({
      code: 0,
      stdout: `${version}\n`,
    });
  });

  it.each([
    [['--port', '80'], 'unknown option "--port"'],
    [['start'], 'unknown command "start"'],
    [['backup'], 'backup takes one file name'],
    [['reset-password', ROOT_EMAIL, 'hunter2'], 'takes only an email'],
    [['reset-password', '--password=hunter2'], 'unknown option "--password"'],
  ])('refuses %j', async (args, problem) => {
    const { code, stdout, stderr } = await onceward(args, { cwd });
    expect([code, stdout]).toEqual([2, '']);
    expect(stderr).toContain(problem);
    expect(stderr).not.toContain('hunter2');
  });

  it('makes no database when it is run in the wrong folder', async () => {
    const { code, stderr } = await onceward(['reset-password'], { cwd });
    expect([code, readdirSync(cwd)]).toEqual([1, []]);
    expect(stderr).toContain('There is no database at');
  });
});

describe.each(ENGINES)('reset-password beside a running server on %s', (engine) => {
  const suite = useCms(engine);
  const signIn = (password: string) =>
    suite.cms.anonymous.post('/api/admin/auth/login', { email: ROOT_EMAIL, password });
  const signedIn = async (password: string) =>
    suite.cms.anonymous.withToken((await ok(signIn(password))).token);
  const reset = (input: string, ...args: string[]) => {
    writeFileSync(join(suite.cms.folder, '.env'), `DATABASE_URL="${suite.database.url}"\r\n`);
    return onceward(['reset-password', ...args], { cwd: suite.cms.folder, input });
  };

  it('refuses a short password, and changes nothing', async () => {
    const refusal = { code: 1, stderr: 'The password must have at least 12 characters.\n' };
    expect(await reset('short\n')).toMatchObject(refusal);
    expect((await signIn(PASSWORD)).status).toBe(200);
  });

  it('sets the password, lifts the sign-in limit, ends sessions and is audited', async () => {
    const { user, token, refresh_token } = await ok(signIn(PASSWORD));
    expect(await tally(11, () => signIn('what was it again'))).toEqual({ 401: 10, 429: 1 });

    const result = await reset('\uFEFFa new pässword \r\n');
    expect(result).toMatchObject({ code: 0, stderr: '' });
    expect(result.stdout).not.toContain('pässword');

    expect((await signIn('a new pässword ')).status).toBe(200);
    expect((await signIn(PASSWORD)).status).toBe(401);
    const refreshed = await suite.cms.anonymous.post('/api/admin/auth/refresh', { refresh_token });
    expect(refreshed.status).toBe(401);
    const me = () => suite.cms.anonymous.withToken(token).get('/api/admin/auth/me');
    await eventually(async () => expect((await me()).status).toBe(401));
    const root = await signedIn('a new pässword ');
    const log = await ok(root.get('/api/admin/audit-log?action=user.reset_password'));
    expect(log.data).toMatchObject([{ resource_id: user.id, tenant_id: user.tenant_id }]);
  });

  it('leaves no session to a client that keeps signing in with the old password', async () => {
    const tokens: string[] = [(await ok(signIn('a new pässword '))).refresh_token];
    let resetting = true;
    const keepSigningIn = async () => {
      while (resetting) {
        const { status, body } = await signIn('a new pässword ');
        if (status !== 200) return;
        tokens.push(body.refresh_token);
      }
    };
    const clients = Promise.all([keepSigningIn(), keepSigningIn()]);
    const { code } = await reset('a third password').finally(() => (resetting = false));
    await clients;

    expect(code).toBe(0);
    const refresh = (index: number) =>
      suite.cms.anonymous.post('/api/admin/auth/refresh', { refresh_token: tokens[index] });
    expect(Object.keys(await tally(tokens.length, refresh))).toEqual(['401']);
  });

  it('takes any user by email, and needs one when there are several super admins', async () => {
    const root = await signedIn('a third password');
    const other = await suite.cms.addUser(root, 'super_admin');
    const { email } = (await suite.cms.addUser(root, 'editor')).user;
    const names = `${ROOT_EMAIL}, ${other.user.email}\n`;
    const password = 'another new password';
    const [unnamed, unknown, named] = await Promise.all([
      reset(password),
      reset(password, 'nobody@example.com'),
      reset(password, email.toUpperCase()),
    ]);
    expect([unnamed, unknown, named]).toMatchObject([
      { code: 1, stderr: `There are several super admins. Name one of: ${names}` },
      { code: 1, stderr: `No user has that email. The super admins are: ${names}` },
      { code: 0 },
    ]);
    await ok(suite.cms.anonymous.post('/api/admin/auth/login', { email, password }));
    await ok(other.post('/api/admin/auth/refresh', { refresh_token: other.refreshToken }));
  });
});
