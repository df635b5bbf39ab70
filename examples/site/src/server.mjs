import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { ApiError } from 'onceward/client';
import { connect } from './cms.mjs';
import { Pages } from './pages.mjs';
import { WORDS } from './words.mjs';

const STYLE = readFileSync(new URL('style.css', import.meta.url));

/** Each page by its path after the locale. */
const ROUTES = [
  [/^$/, async ({ cms, pages }) => pages.home(await cms.home())],
  [/^articles$/, async ({ cms, pages, page }) => pages.articles(await cms.articles(page))],
  [/^articles\/([^/]+)$/, async ({ cms, pages }, slug) => pages.article(await cms.article(slug))],
  [
    /^categories\/([^/]+)$/,
    async ({ cms, pages }, slug) => pages.category(await cms.category(slug)),
  ],
  [/^search$/, async ({ cms, pages, page, q }) => pages.search(q, await cms.search(q, page))],
  [
    /^preview\/(article|home)\/([\w-]+)$/,
    async ({ cms, pages, token }, type, id) => pages[type](await cms.preview(type, id, token)),
  ],
];

async function render(cmsUrl, url, locale, path) {
  const pages = new Pages(locale, url);
  const query = url.searchParams;
  const request = {
    cms: connect(cmsUrl, locale),
    pages,
    page: Number(/^[1-9]\d{0,5}$/.exec(query.get('page'))?.[0] ?? 1),
    q: query.get('q') ?? '',
    token: query.get('token') ?? '',
  };
  const [pattern, page] = ROUTES.find(([each]) => each.test(path)) ?? [];
  if (!page) return { status: 404, html: pages.problem(404) };
  try {
    return { status: 200, html: await page(request, ...pattern.exec(path).slice(1)) };
  } catch (error) {
    const isRefusal = error instanceof ApiError && error.status < 500;
    if (!isRefusal) console.error(error);
    const status = isRefusal ? error.status : 502;
    return { status, html: pages.problem(status) };
  }
}

/** The magazine's server, not yet listening. `cmsUrl` is the address of the Content API. */
export function createSite({ cmsUrl }) {
  const headers = {
    'Content-Type': 'text/html; charset=utf-8',
    // It has no frame-ancestors, so that the console can show a preview beside its form.
    'Content-Security-Policy': `default-src 'none'; img-src 'self' https: ${cmsUrl}; style-src 'self'; style-src-attr 'unsafe-inline'`,
    // A preview's address holds its token.
    'Referrer-Policy': 'no-referrer',
    'Cache-Control': 'no-store',
  };
  return createServer(async (request, response) => {
    const url = new URL(`http://site${request.url.startsWith('/') ? request.url : '/'}`);
    const [, locale, ...path] = url.pathname.replace(/\/$/, '').split('/');
    if (url.pathname === '/') {
      response.writeHead(302, { Location: '/en' }).end();
    } else if (url.pathname === '/favicon.ico') {
      response.writeHead(204).end();
    } else if (url.pathname === '/style.css') {
      response.writeHead(200, { 'Content-Type': 'text/css' }).end(STYLE);
    } else if (url.pathname.startsWith('/api/v1/media/')) {
      // Files have relative addresses, in rich text too.
      response.writeHead(302, { Location: cmsUrl + url.pathname + url.search }).end();
    } else if (Object.hasOwn(WORDS, locale)) {
      const { status, html } = await render(cmsUrl, url, locale, path.join('/'));
      response.writeHead(status, headers).end(String(html));
    } else {
      response.writeHead(404, headers).end(String(new Pages('en', url).problem(404)));
    }
  });
}
