// Runs inside a Strapi project: fills it through Strapi's own services, and records its API's answers.
const { statSync, writeFileSync } = require('node:fs');
const { createStrapi } = require('@strapi/strapi');

const text = (words, marks) => ({ type: 'text', text: words, ...marks });

async function fill(strapi) {
  const documents = (name) => strapi.documents(`api::${name}.${name}`);
  const create = async (name, data, more) =>
    (await documents(name).create({ data, ...more })).documentId;
  const update = (name, documentId, data, more) =>
    documents(name).update({ documentId, data, ...more });
  const upload = async (name, mimetype, fileInfo) => {
    const files = { filepath: name, originalFilename: name, mimetype, size: statSync(name).size };
    return (await strapi.service('plugin::upload.upload').upload({ data: { fileInfo }, files }))[0];
  };
  const live = { status: 'published' };
  const french = { locale: 'fr' };

  await strapi.service('plugin::i18n.locales').create({ code: 'fr', name: 'French (fr)' });
  const red = await upload('red.png', 'image/png', { alternativeText: 'A red square' });
  const blue = await upload('blue été.png', 'image/png', { alternativeText: 'Carré bleu, été' });
  const notes = await upload('notes.txt', 'text/plain', { caption: 'Notes' });

  const desk = await create('author', { name: 'News desk', email: 'desk@example.test', fee: 12.5 });
  const guest = await create('author', {
    name: 'Guest',
    pin: 'a secret',
    born: '1990-02-28',
    wakes: '06:30:00.000',
    words: '9007199254740993',
    avatar: red.id,
    mentor: desk,
  });
  await update('author', desk, { mentor: guest });
  const tags = {};
  for (const [label, translation] of [
    ['Bread', 'Pain'],
    ['Salt', 'Sel'],
    ['Water', 'Eau'],
  ]) {
    tags[label] = await create('blog-tag', { label });
    await update('blog-tag', tags[label], { label: translation }, french);
  }

  const short = await create(
    'article',
    { title: 'Short', slug: 'short', author: desk, tags: [tags.Salt] },
    live,
  );
  const edited = await create(
    'article',
    { title: 'As published', slug: 'edited', minutes: 2, tags: [tags.Bread] },
    live,
  );
  const unpublished = await create('article', {
    title: 'Never published',
    slug: 'never',
    author: guest,
  });
  const body = (word, order) => [
    { __component: 'page-parts.quote', text: `${word}, twice`, author: guest },
    { __component: 'page-parts.gallery', files: order, tags: [tags.Water, tags.Bread] },
    {
      __component: 'page-parts.prose',
      markdown: `# ${word}\n\n![red](${red.url}) and ![small](${blue.formats.thumbnail.url})`,
      blocks: [
        { type: 'paragraph', children: [text(word, { bold: true })] },
        { type: 'image', image: red, children: [text('')] },
      ],
    },
  ];
  const long = await create(
    'article',
    {
      title: 'A loaf',
      slug: 'a-loaf',
      kind: 'essay',
      minutes: 12,
      featured: true,
      'embargo-ends': '2030-05-01T09:30:00.000Z',
      extra: { flour: [500, 'g'] },
      cover: blue.id,
      seo: {
        metaTitle: 'Loaf',
        image: red.id,
        links: [{ label: 'Next', article: short }, { label: 'None' }],
      },
      body: body('Knead', [notes.id, blue.id, red.id]),
      author: guest,
      tags: [tags.Water, tags.Bread, tags.Salt],
      related: [edited, short],
    },
    live,
  );
  await update(
    'article',
    short,
    { title: 'Bref', slug: 'bref', author: desk, tags: [tags.Salt] },
    { ...french, ...live },
  );
  await update(
    'article',
    long,
    {
      title: 'Une miche',
      slug: 'une-miche',
      extra: { farine: [500, 'g'] },
      seo: { metaTitle: 'Miche', links: [{ label: 'Suite', article: short }] },
      body: body('Pétrir', [red.id, notes.id]).reverse(),
      author: desk,
      tags: [tags.Salt, tags.Water],
      related: [short],
    },
    { ...french, ...live },
  );
  await update('article', edited, {
    title: 'As edited since',
    tags: [tags.Water, tags.Bread],
    related: [unpublished],
  });
  await update(
    'article',
    edited,
    { title: 'Pas encore publié', slug: 'pas-encore', tags: [tags.Water] },
    french,
  );
  await create('home', { headline: 'Welcome', links: [{ label: 'Read', article: long }] }, live);
}

const LINKS = { populate: '*' };
const PARTS = ['quote', 'gallery', 'prose'].map((name) => [
  `page-parts.${name}`,
  { populate: '*' },
]);
const POPULATE = {
  authors: { avatar: true, mentor: true, articles: true },
  'blog-tags': { articles: true },
  articles: {
    cover: true,
    author: true,
    tags: true,
    related: true,
    seo: { populate: { image: true, links: LINKS } },
    body: { on: Object.fromEntries(PARTS) },
  },
  home: { links: LINKS },
};

async function record(strapi) {
  const { accessKey } = await strapi
    .service('admin::api-token')
    .create({ name: 'recorder', type: 'full-access', lifespan: null });
  const answers = [];
  for (const [path, populate] of Object.entries(POPULATE)) {
    for (const locale of ['blog-tags', 'articles'].includes(path) ? ['en', 'fr'] : [undefined]) {
      for (const status of ['articles', 'home'].includes(path)
        ? ['published', 'draft']
        : ['published']) {
        const query = require('qs').stringify({ populate, locale, status });
        const response = await fetch(`http://127.0.0.1:${process.env.PORT}/api/${path}?${query}`, {
          headers: { authorization: `Bearer ${accessKey}` },
        });
        if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
        answers.push({ path, locale, status, data: (await response.json()).data });
      }
    }
  }
  writeFileSync('answers.json', JSON.stringify(answers));
}

async function main() {
  const strapi = await createStrapi().start();
  await fill(strapi);
  await record(strapi);
  process.exit(0);
}

void main();
