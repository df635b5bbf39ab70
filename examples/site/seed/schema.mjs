const field = (name, field_type, more) => ({ name, field_type, ...more });
const relation = (name, relation_type, relation_to, more) =>
  field(name, 'relation', { relation_type, relation_to, ...more });
const image = (name, more) => field(name, 'media', { accept: ['image/*'], ...more });

const required = true;
const localized = true;

export const LOCALES = { default_locale: 'en', enabled_locales: ['en', 'fr'] };

export const ARTICLE_BLOCKS = [
  {
    name: 'quote',
    display_name: 'Quote',
    fields: [field('text', 'text', { required }), field('source', 'text')],
  },
  {
    name: 'picture',
    display_name: 'Picture',
    fields: [image('image', { required }), field('caption', 'text')],
  },
  {
    name: 'prose',
    display_name: 'Text',
    fields: [field('text', 'rich_text', { format: 'html', required })],
  },
];

/** These point to types, so they are defined after them. */
export const HOME_BLOCKS = [
  {
    name: 'lead_story',
    display_name: 'Lead story',
    fields: [relation('article', 'belongs_to', 'article', { required })],
  },
  {
    name: 'story_grid',
    display_name: 'Stories',
    fields: [field('heading', 'text'), relation('articles', 'many_to_many', 'article')],
  },
  {
    name: 'category_list',
    display_name: 'Categories',
    fields: [field('heading', 'text'), relation('categories', 'many_to_many', 'category')],
  },
];

export const AUTHOR = {
  name: 'author',
  display_name: 'Author',
  public_read: true,
  fields: [
    field('name', 'text', { required, localized }),
    image('avatar'),
    field('email', 'email', { private: true, help: 'Only editors see this.' }),
  ],
};

export const CATEGORY = {
  name: 'category',
  display_name: 'Category',
  public_read: true,
  fields: [
    field('name', 'text', { required, localized }),
    field('slug', 'uid', { from: 'name', unique: true }),
    field('description', 'text', { localized }),
  ],
};

/** The other side of an article's categories. It is added once articles are defined. */
export const CATEGORY_ARTICLES = relation('articles', 'has_many', 'article', { via: 'categories' });

export const article = (siteUrl) => ({
  name: 'article',
  display_name: 'Article',
  public_read: true,
  with_draft_publish: true,
  with_soft_delete: true,
  preview_url: `${siteUrl}/{locale}/preview/article/{id}?token={token}`,
  fields: [
    field('title', 'text', { required, localized }),
    field('slug', 'uid', {
      from: 'title',
      unique: true,
      help: 'Left empty, it follows the title.',
    }),
    field('summary', 'text', { localized, help: 'One sentence, shown in lists.' }),
    image('cover'),
    relation('author', 'belongs_to', 'author'),
    relation('categories', 'many_to_many', 'category'),
    field('body', 'rich_text', { format: 'html', localized }),
    field('blocks', 'blocks', { components: ['quote', 'picture', 'prose'], localized }),
  ],
});

export const home = (siteUrl) => ({
  name: 'home',
  display_name: 'Home page',
  single: true,
  public_read: true,
  with_draft_publish: true,
  preview_url: `${siteUrl}/{locale}/preview/home/{id}?token={token}`,
  fields: [
    field('title', 'text', { required, localized }),
    field('blocks', 'blocks', {
      components: ['lead_story', 'story_grid', 'quote', 'category_list'],
      localized,
    }),
  ],
});
