// All that the site asks the CMS. Each function is one request, and gives all that its page shows.
import { ApiError, createClient } from 'onceward/client';

export const PAGE_SIZE = 9;

/** What a card shows of an article, for articles at this path. Lists leave the bodies behind. */
const card = (path = '') => ({
  populate: [`${path}cover`, `${path}categories`],
  fields: ['title', 'slug', 'summary'].map((name) => path + name),
});

const POPULATE = {
  home: ['blocks.*.cover', 'blocks.*.categories'],
  article: ['cover', 'author.avatar', 'categories', 'blocks'],
};

/** An entry in the shape that a populated one has. */
const flat = ({ id, data, published_at, resolved_locale }) => ({
  id,
  ...data,
  published_at,
  resolved_locale,
});

export function connect(url, locale) {
  // A reader is waiting, so the client must not retry for its usual minute.
  const cms = createClient({ url, deadlineMs: 10_000 });

  async function one(type, id, preview) {
    return flat(await cms.entries(type).get(id, { locale, populate: POPULATE[type], preview }));
  }

  async function bySlug(type, slug, selection) {
    const [entry] = await cms.entries(type).list({ locale, filters: { slug }, ...selection });
    if (!entry) throw new ApiError(404, { error: `there is no ${type} ${slug}` });
    return flat(entry);
  }

  async function list(page, query) {
    const window = { limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
    const { data, total } = await cms
      .entries('article')
      .page({ locale, ...card(), ...window, ...query });
    return { articles: data.map(flat), total, page };
  }

  return {
    home: () => one('home', 'single'),
    articles: (page) => list(page, { sort: '-published_at' }),
    search: (q, page) => list(page, { q }),
    article: (slug) => bySlug('article', slug, { populate: POPULATE.article }),
    category(slug) {
      const { populate, fields } = card('articles.');
      return bySlug('category', slug, { populate, fields: ['*', ...fields] });
    },
    preview: one,
  };
}
