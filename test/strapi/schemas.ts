/** The content types and components of a small magazine, as a Strapi project declares them. */

const translated = { pluginOptions: { i18n: { localized: true } } };
const shared = { pluginOptions: { i18n: { localized: false } } };

const relation = (kind: string, target: string, more = {}) => ({
  type: 'relation',
  relation: kind,
  target: `api::${target}.${target}`,
  ...more,
});

export const COMPONENTS = {
  'shared.link': {
    label: { type: 'string', required: true },
    article: relation('oneToOne', 'article'),
  },
  'shared.seo': {
    metaTitle: { type: 'string', maxLength: 60 },
    image: { type: 'media', multiple: false, allowedTypes: ['images'] },
    links: { type: 'component', component: 'shared.link', repeatable: true },
  },
  'page-parts.quote': { text: { type: 'text' }, author: relation('oneToOne', 'author') },
  'page-parts.gallery': {
    files: { type: 'media', multiple: true },
    tags: relation('oneToMany', 'blog-tag'),
  },
  'page-parts.prose': { markdown: { type: 'richtext' }, blocks: { type: 'blocks' } },
};

const ZONE = ['page-parts.quote', 'page-parts.gallery', 'page-parts.prose'];

export const TYPES = {
  author: {
    attributes: {
      name: { type: 'string', required: true },
      email: { type: 'email', unique: true },
      fee: { type: 'decimal', private: true },
      pin: { type: 'password' },
      born: { type: 'date' },
      wakes: { type: 'time' },
      words: { type: 'biginteger' },
      avatar: { type: 'media', multiple: false, allowedTypes: ['images'] },
      articles: relation('oneToMany', 'article', { mappedBy: 'author' }),
      mentor: relation('oneToOne', 'author'),
    },
  },
  'blog-tag': {
    ...translated,
    attributes: {
      label: { type: 'string', ...translated },
      articles: relation('manyToMany', 'article', { mappedBy: 'tags' }),
    },
  },
  article: {
    ...translated,
    options: { draftAndPublish: true },
    attributes: {
      title: { type: 'string', required: true, ...translated },
      slug: { type: 'uid', targetField: 'title', ...translated },
      kind: { type: 'enumeration', enum: ['news', 'essay'], default: 'news', ...shared },
      minutes: { type: 'integer', min: 1, ...shared },
      featured: { type: 'boolean', ...shared },
      'embargo-ends': { type: 'datetime', ...shared },
      extra: { type: 'json', ...translated },
      cover: { type: 'media', multiple: false, ...shared },
      seo: { type: 'component', component: 'shared.seo', repeatable: false, ...translated },
      body: { type: 'dynamiczone', components: ZONE, ...translated },
      author: relation('manyToOne', 'author', { inversedBy: 'articles' }),
      tags: relation('manyToMany', 'blog-tag', { inversedBy: 'articles' }),
      related: relation('oneToMany', 'article'),
    },
  },
  home: {
    kind: 'singleType',
    options: { draftAndPublish: true },
    attributes: {
      headline: { type: 'string' },
      links: { type: 'component', component: 'shared.link', repeatable: true },
      anything: { type: 'relation', relation: 'morphToMany' },
    },
  },
};
