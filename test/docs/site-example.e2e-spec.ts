import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ApiClient, ok } from '../support/api-client.js';
import { endWithThisProcess } from '../support/child-process.js';
import { freePort } from '../support/network.js';

const START = fileURLToPath(new URL('../../examples/site/start.mjs', import.meta.url));
/** Makes the site print each request that it sends. */
const PRINT_REQUESTS = `data:text/javascript,import { subscribe } from 'node:diagnostics_channel';
  subscribe('undici:request:create', ({ request }) => console.log('asked', request.path));`;

describe('the example site', () => {
  const folder = mkdtempSync(join(tmpdir(), 'onceward-site-'));
  let site: ChildProcess;
  let output = '';
  let siteUrl: string;
  let admin: ApiClient;

  async function printed(text: string) {
    while (!output.includes(text)) {
      if (site.exitCode !== null) throw new Error(`The site ended:\n${output}`);
      await Promise.race([once(site.stdout!, 'data'), once(site, 'exit')]);
    }
  }

  beforeAll(async () => {
    const ports = new Set<number>();
    while (ports.size < 3) ports.add(await freePort());
    const [own, adminHost, apiHost] = [...ports].map((port) => `127.0.0.1:${port}`);
    const env = {
      PORT: own!.split(':')[1],
      ADMIN_LISTEN_ADDR: adminHost,
      API_LISTEN_ADDR: apiHost,
      SITE_DATA: folder,
    };
    site = spawn(process.execPath, ['--import', PRINT_REQUESTS, START], { env });
    site.setMaxListeners(0);
    endWithThisProcess(site, 'QUIT');
    for (const stream of [site.stdout!, site.stderr!])
      stream.on('data', (text) => (output += text));
    await printed('Its console');

    siteUrl = `http://${own}`;
    const nobody = new ApiClient({ adminUrl: `http://${adminHost}`, apiUrl: `http://${apiHost}` });
    const { email, password } = JSON.parse(readFileSync(join(folder, 'account.json'), 'utf8'));
    admin = nobody.withToken(
      (await ok(nobody.post('/api/admin/auth/login', { email, password }))).token,
    );
  }, 300_000);

  afterAll(async () => {
    if (site?.kill()) await once(site, 'close');
    rmSync(folder, { recursive: true, force: true });
  });

  /** A page, which must have cost one request. A second page marks the end of what that printed. */
  async function visit(path: string, status = 200) {
    output = '';
    const response = await fetch(siteUrl + path);
    const html = await response.text();
    await (await fetch(`${siteUrl}/en/articles/the-end`)).text();
    await printed('the-end');
    expect([response.status, output.match(/^asked /gm)!.length - 1]).toEqual([status, 1]);
    return html;
  }

  it.each([
    ['/en', 'How to read a tide', 'tide.jpg?w=1280', 'marsh.jpg', 'A smooth sea', 'Where to go'],
    ['/fr', 'Savoir lire la marée', 'Dans ce numéro', 'Balades'],
    ['/en/articles', 'Why fog comes on fine days', 'salt.jpg', 'Table'],
    [
      '/en/articles/how-to-read-a-tide',
      '<h2>The rule',
      'Time and tide',
      'The coast desk',
      'coast.jpg',
    ],
    ['/fr/articles/why-fog-comes-on-fine-days', 'pas encore traduit', 'Sea fog', 'La rédaction'],
    ['/fr/categories/table', 'À table', 'La salicorne', 'salt.jpg'],
    ['/fr/search?q=oyat', '1 article', 'qui tient les dunes'],
  ])('makes %s from one request', async (path, ...texts) => {
    const html = await visit(path);
    for (const text of texts) expect(html).toContain(text);
  });

  it('previews a draft in one request, and shows it once it is published', async () => {
    const articles = '/api/v1/content/article';
    const data = { title: 'Kelp <b>forests</b>', slug: 'kelp', _status: 'draft' };
    const { id } = await ok(admin.post(articles, { data }));
    const { token } = await ok(admin.post(`${articles}/${id}/preview`));
    const title = 'Kelp &#60;b&#62;forests';
    expect(await visit(`/en/preview/article/${id}?token=${token}`)).toContain(title);
    expect(await visit(`/en/preview/article/${id}?token=old`, 401)).toContain('expired');
    await visit('/en/articles/kelp', 404);
    await ok(admin.put(`${articles}/${id}/publish`));
    expect(await visit('/en/articles/kelp')).toContain(title);
  });

  it('leads the browser to its pictures', async () => {
    const [, path] = /srcset="(\S+)/.exec(await visit('/en'))!;
    expect((await fetch(siteUrl + path)).headers.get('content-type')).toBe('image/webp');
  });
});
