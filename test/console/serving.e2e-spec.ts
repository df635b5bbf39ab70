import { describe, expect, it } from '@jest/globals';
import { PATHS } from '../../src/console/app/paths.js';
import { useCms } from '../support/cms-suite.js';
import { button, signIn, useBrowser } from './browser.js';

const FIRST_LOAD_BUDGET_BYTES = 250_000;

describe('serving the console', () => {
  const suite = useCms('sqlite');
  const browser = useBrowser();
  const get = (url: string, headers = {}) => suite.cms.anonymous.get(url, { headers });
  const scriptPath = async () => /src="(\/assets\/[^"]+\.js)"/.exec((await get('/')).text)![1]!;

  it.each(['/', ...Object.values(PATHS), '/content/entries/a.b/c'])(
    'serves %s on the admin port only',
    async (path) => {
      const { status, headers } = await get(path);
      expect(status).toBe(200);
      expect(headers['cache-control']).toBe('no-store');
      expect((await get(suite.cms.apiUrl + path)).status).toBe(404);
    },
  );

  it('allows the page nothing inline, and nothing from elsewhere but a framed preview', async () => {
    const policy = String((await get('/')).headers['content-security-policy']);
    expect(policy).toContain("default-src 'none'");
    const others = ['frame-src http: https:', 'trusted-types ProseMirrorClipboard'];
    const sources = policy
      .split('; ')
      .filter((directive) => !others.includes(directive))
      .flatMap((directive) => directive.split(' ').slice(1));
    expect(new Set(sources)).toEqual(new Set(["'none'", "'self'", "'script'", 'blob:']));
    expect(policy.match(/[^;]*blob:/g)).toEqual([" img-src 'self' blob:"]);
  });

  it.each([
    ['gzip, br', 'br'],
    ['gzip', 'gzip'],
    ['identity', undefined],
  ])('answers Accept-Encoding: %s with an asset to cache for good', async (accepted, encoding) => {
    const { status, headers } = await get(await scriptPath(), { 'accept-encoding': accepted });
    expect([status, headers['content-encoding']]).toEqual([200, encoding]);
    expect(headers['content-type']).toContain('javascript');
    expect(headers['cache-control']).toContain('immutable');
    expect(headers.vary).toContain('Accept-Encoding');
  });

  it('serves nothing else, and lets no miss be cached', async () => {
    const paths = [
      '/assets/gone.js',
      '/assets/..%2F..%2Fmain.js',
      '/assets/%00',
      '/main.js',
      '/contents',
      '/api/admin/nothing',
    ];
    for (const path of [...paths, suite.cms.apiUrl + (await scriptPath())]) {
      const { status, headers } = await get(path);
      expect([path, status, headers['cache-control']]).toEqual([path, 404, 'no-store']);
    }
    expect((await suite.cms.anonymous.post('/settings', {})).status).toBe(404);
    expect((await suite.cms.anonymous.send('HEAD', '/')).status).toBe(200);
  });

  it('loads at most 250 KB gzipped, from a cold start through sign-in to the heaviest page', async () => {
    const page = await browser.open(suite.cms.adminUrl);
    const loaded = new Set<string>();
    page.on('request', (request) => {
      if (request.resourceType() !== 'fetch') loaded.add(request.url());
    });
    await page.goto('/');
    await signIn(page);
    await button(page, 'Copy with my token').waitFor();
    await page.evaluate('document.fonts.ready');

    // Chromium took Brotli, which is smaller, so each file is asked for again as gzip.
    const answers = await Promise.all(
      [...loaded].map((url) => get(url, { 'accept-encoding': 'gzip' })),
    );
    const bytes = answers.reduce((sum, { headers }) => sum + Number(headers['content-length']), 0);
    expect([...loaded].join()).toMatch(/idempotency-page.*woff2/);
    expect(bytes).toBeLessThanOrEqual(FIRST_LOAD_BUDGET_BYTES);
  });
});
